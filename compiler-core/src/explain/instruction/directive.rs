//! The lines that are not instructions: labels and directives. And the relocations that the
//! assembler leaves for the linker.

use super::Explanation;
use super::subject::Hole;
use crate::abi::object::RelocationKind;
use crate::explain::words::count;

impl Explanation {
    /// `name` is without its colon.
    pub fn of_label(name: &str) -> Explanation {
        let scope = if name.starts_with(".L") {
            "A name that starts with `.L` stays out of the symbol table."
        } else if name.bytes().all(|it| it.is_ascii_digit()) {
            "A number may label many places. With `b` after it, it means the nearest one back, and \
             with `f` the nearest one forward."
        } else {
            "It is a symbol, which other files can use if `.globl` exports it."
        };
        let summary = format!("Gives the name `{name}` to the address of what follows.");
        let notes = vec![
            "A label takes no bytes, and control runs straight through it.".to_owned(),
            scope.to_owned(),
        ];
        Explanation { notes, ..Explanation::plain("Label", summary) }
    }

    /// None if it is not one that we know.
    pub fn of_directive(text: &str) -> Option<Explanation> {
        let text = text.trim();
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let arguments: Vec<&str> = rest.split(',').map(str::trim).collect();
        if let Some(name) = name.strip_prefix(".cfi_") {
            let note = "Call frame information makes no code. It goes into a table by which \
                debuggers and exceptions find the caller's frame. It counts from the canonical \
                frame address (CFA): the stack pointer just before the call.";
            let explanation =
                Explanation::plain("Call frame information", frame(name, &arguments)?);
            return Some(Explanation { notes: vec![note.to_owned()], ..explanation });
        }
        data(name, &arguments).or_else(|| bookkeeping(name, &arguments))
    }
}

fn data(name: &str, arguments: &[&str]) -> Option<Explanation> {
    let numbers = |size| {
        let what = match arguments {
            [only] if only.contains("-.L") => "the distance from one label to another".to_owned(),
            [only] if !only.starts_with(|it: char| it.is_ascii_digit() || it == '-') => {
                format!("the value of `{only}`, which for a symbol is its address,")
            }
            [_] => "a number".to_owned(),
            _ => format!("{} numbers, each", arguments.len()),
        };
        let order = if size > 1 { ", lowest byte first" } else { "" };
        format!("Puts {what} in {} here{order}.", count(size, "byte"))
    };
    let summary = match name {
        ".byte" => numbers(1),
        ".short" | ".value" | ".word" | ".2byte" => numbers(2),
        ".long" | ".int" | ".4byte" => numbers(4),
        ".quad" | ".8byte" => numbers(8),
        ".float" | ".single" => "Puts floats here, in 4 bytes each.".to_owned(),
        ".double" => "Puts doubles here, in 8 bytes each.".to_owned(),
        ".string" | ".asciz" => {
            "Puts the text's bytes here, and a zero byte after them.".to_owned()
        }
        ".ascii" => "Puts the text's bytes here, with no zero byte after them.".to_owned(),
        ".zero" | ".skip" | ".space" if arguments.len() == 1 => {
            format!("Puts {} bytes of zeros here.", arguments[0])
        }
        ".zero" | ".skip" | ".space" | ".fill" => "Fills some bytes with one value.".to_owned(),
        _ => return None,
    };
    Some(Explanation::plain("Data", summary))
}

fn bookkeeping(name: &str, arguments: &[&str]) -> Option<Explanation> {
    let (first, second) = (arguments[0], arguments.get(1).copied().unwrap_or_default());
    let align = |boundary: u64| {
        let limit =
            arguments.get(2).map(|most| format!(", unless that takes more than {most} bytes"));
        let limit = limit.unwrap_or_default();
        format!(
            "Pads until the address is a multiple of {boundary}{limit}. Code is padded with no-ops, and data with zeros."
        )
    };
    let (title, summary) = match name {
        ".text" | ".data" | ".bss" => ("Section", section(name)),
        ".section" => ("Section", section(first.trim_matches('"'))),
        ".p2align" => ("Alignment", align(1u64.checked_shl(first.parse().ok()?)?)),
        ".align" | ".balign" => ("Alignment", align(first.parse().ok()?)),
        ".globl" | ".global" => {
            ("Symbol", format!("Exports `{first}`, so that the linker lets other files use it."))
        }
        ".local" => ("Symbol", format!("Keeps `{first}` private to this file.")),
        ".weak" => ("Symbol", format!("Lets another file's `{first}` take the place of this one.")),
        ".hidden" => {
            ("Symbol", format!("Keeps `{first}` from being used outside this program or library."))
        }
        ".comm" | ".lcomm" => {
            ("Symbol", format!("Reserves {second} bytes of zeros for `{first}`."))
        }
        ".set" | ".equ" => ("Symbol", format!("Makes `{first}` another name for `{second}`.")),
        ".type" => {
            let kind = if second.contains("func") { "a function" } else { "data" };
            ("Symbol", format!("Notes in the symbol table that `{first}` is {kind}."))
        }
        ".size" => {
            let size = match second.starts_with(".-") {
                true => "the distance from its label to `.`, which means “here”".to_owned(),
                false => format!("`{second}`"),
            };
            ("Symbol", format!("Notes in the symbol table how many bytes `{first}` takes: {size}."))
        }
        ".intel_syntax" => {
            ("Syntax", "What follows is in Intel syntax: the destination comes first.".to_owned())
        }
        ".att_syntax" => {
            ("Syntax", "What follows is in AT&T syntax: the destination comes last.".to_owned())
        }
        ".file" => ("Debug information", "Names a source file, for debuggers.".to_owned()),
        ".loc" => (
            "Debug information",
            "Tells debuggers which source line the next instruction comes from.".to_owned(),
        ),
        ".ident" => ("Comment", "Notes in the object file which compiler made it.".to_owned()),
        ".addrsig" | ".addrsig_sym" => (
            "Symbol",
            "Tells the linker which symbols must keep an address of their own.".to_owned(),
        ),
        _ => return None,
    };
    Some(Explanation::plain(title, summary))
}

fn section(name: &str) -> String {
    const PURPOSES: [(&str, &str); 6] = [
        (".text", "code, which can be executed but not written"),
        (".rodata", "constants, which can only be read"),
        (
            ".data.rel.ro",
            "constants that hold addresses. The loader fills those in, and then forbids writing",
        ),
        (".data", "variables that start with a value"),
        (".bss", "variables that start as zeros, and so take no room in the file"),
        (".note.GNU-stack", "nothing. It tells the linker that the stack need not be executable"),
    ];
    let purpose = PURPOSES.iter().find(|(prefix, _)| name.starts_with(prefix));
    let purpose = purpose.map_or(String::new(), |(_, purpose)| format!(", which holds {purpose}"));
    format!("What follows goes into the section `{name}`{purpose}.")
}

fn frame(name: &str, arguments: &[&str]) -> Option<String> {
    const DWARF_REGISTERS: [&str; 16] = [
        "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8", "r9", "r10", "r11", "r12",
        "r13", "r14", "r15",
    ];
    let (first, second) = (arguments[0], arguments.get(1).copied().unwrap_or_default());
    let register = match first.parse().ok().and_then(|it: usize| DWARF_REGISTERS.get(it)) {
        Some(register) => format!("`{register}` (register {first})"),
        None => format!("`{first}`"),
    };
    Some(match name {
        "startproc" => "Opens a function's entry. At first the CFA is `rsp` + 8.".to_owned(),
        "endproc" => "Closes the function's entry.".to_owned(),
        "def_cfa" => format!("From here on, the CFA is {register} + {second}."),
        "def_cfa_offset" => format!(
            "From here on, the CFA is {first} bytes above the register that it is counted from."
        ),
        "adjust_cfa_offset" => {
            format!("From here on, the CFA is a further {first} bytes above its register.")
        }
        "def_cfa_register" => format!("From here on, the CFA is counted from {register}."),
        "offset" => {
            format!("The caller's {register} is saved at an offset of {second} from the CFA.")
        }
        "restore" => format!("{register} holds the caller's value again."),
        "remember_state" => {
            "Remembers the rules so far, since an epilogue is about to change them.".to_owned()
        }
        "restore_state" => {
            "Goes back to the remembered rules, for the code after an epilogue.".to_owned()
        }
        "escape" => "Gives a rule as raw DWARF bytes.".to_owned(),
        _ => return None,
    })
}

pub fn relocation(Hole { kind, symbol, addend, .. }: &Hole) -> String {
    let filling = match kind {
        RelocationKind::Plt32 => format!(
            "the distance to `{symbol}`. If that is in a shared library, the distance is to a stub \
             in the procedure linkage table (PLT), which jumps on to it"
        ),
        RelocationKind::Got32 => format!(
            "the distance to a cell of the global offset table (GOT), where the loader puts the \
             address of `{symbol}`"
        ),
        RelocationKind::Relative32 => format!("the distance to `{symbol}`"),
        _ => format!("the address of `{symbol}`"),
    };
    let why = match (kind, addend) {
        (RelocationKind::Plt32 | RelocationKind::Got32 | RelocationKind::Relative32, -4) => {
            " The -4 is there because the processor counts from the end of those 4 bytes."
        }
        _ => "",
    };
    format!(
        "Relocation `{} {symbol}{addend:+}`: the linker fills in {filling}.{why}",
        kind.elf_name()
    )
}
