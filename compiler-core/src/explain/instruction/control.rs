//! The meanings of jumps, calls, the stack's instructions and all that tests a condition.

use iced_x86::{ConditionCode, FlowControl, Mnemonic, OpKind, Register};

use super::meaning::{Meaning, Number};
use super::subject::Subject;
use crate::emulator::StatusFlags;

pub fn meaning(subject: &Subject) -> Option<Meaning> {
    use Mnemonic::*;
    let code = &subject.code;
    if let Some(condition) = Condition::of(subject) {
        return Some(conditional(subject, &condition));
    }
    let is_direct = code.op0_kind() == OpKind::NearBranch64;
    let target = if is_direct { "$0" } else { "the address in $0" };
    Some(match code.mnemonic() {
        Jmp => Meaning::new("Jump", &format!("Goes on at {target}"), "$rip ← $0").note_if(
            code.flow_control() == FlowControl::IndirectBranch,
            "The target is known only when the program runs, as in a `switch` with a jump table.",
        ),
        Call => Meaning::new(
            "Call",
            &format!("Pushes the address of the next instruction, and goes on at {target}"),
            "$rsp ← $rsp − 8; $*rsp ← $next; $rip ← $0",
        )
        .note(
            "By convention, integer arguments are in $rdi, $rsi, $rdx, $rcx, $r8 and $r9, and \
             floating-point ones in $xmm0 to $xmm7. The result comes back in $rax or $xmm0.",
        ),
        Ret if code.op_count() == 0 => Meaning::new(
            "Return",
            "Pops the return address off the stack, and goes on there",
            "$rip ← $*rsp; $rsp ← $rsp + 8",
        )
        .note("It does not move the result: the caller looks for that in $rax, or in $xmm0."),
        Push if code.stack_pointer_increment() == -8 => Meaning::new(
            "Push",
            "Pushes $0: the stack grows down by 8 bytes, and the value goes there",
            "$rsp ← $rsp − 8; $*rsp ← $0",
        )
        .note_if(
            is_preserved(code.op0_register()),
            "A function must leave $0 as its caller had it, so in a prologue this saves it.",
        ),
        Pop if code.stack_pointer_increment() == 8 => Meaning::new(
            "Pop",
            "Pops the 8 bytes on top of the stack into $0",
            "$0 ← $*rsp; $rsp ← $rsp + 8",
        ),
        Leave => Meaning::new(
            "Leave the frame",
            "Frees the frame: moves $rsp up to $rbp, and pops the caller's $rbp from there",
            "$rsp ← $rbp + 8; $rbp ← $*rbp",
        ),
        Jrcxz => Meaning::new("Jump if rcx is zero", "Jumps to $0 if $rcx is 0", ""),
        Loop => Meaning::new(
            "Loop",
            "Counts $rcx down, and jumps to $0 unless that makes it 0",
            "$rcx ← $rcx − 1",
        ),
        Loope => Meaning::new(
            "Loop while equal",
            "Counts $rcx down, and jumps to $0 if ZF is 1, unless the count has reached 0",
            "$rcx ← $rcx − 1",
        ),
        Loopne => Meaning::new(
            "Loop while not equal",
            "Counts $rcx down, and jumps to $0 if ZF is 0, unless the count has reached 0",
            "$rcx ← $rcx − 1",
        ),
        Nop | Pause => Meaning::new("No operation", "Does nothing", "")
            .note("It takes up room, for instance to bring the next instruction to a boundary."),
        Endbr64 => Meaning::new(
            "End of branch",
            "Does nothing but mark a place where an indirect jump or call may land",
            "",
        ),
        Ud2 => Meaning::new("Undefined instruction", "Stops the program with `SIGILL`", "")
            .note("Compilers put it where control should never arrive."),
        Int3 => Meaning::new("Breakpoint", "Stops the program with `SIGTRAP`", ""),
        Hlt => Meaning::new("Halt", "Faults, since only the kernel may halt the processor", ""),
        Syscall => Meaning::new("System call", "Asks the kernel for the service numbered $rax", ""),
        Prefetchnta | Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchw => {
            Meaning::new("Prefetch", "Hints that $0 will be needed soon, and changes nothing", "")
        }
        Lfence | Sfence | Mfence => {
            Meaning::new("Fence", "Keeps memory accesses in order, as other threads see them", "")
        }
        _ => return None,
    })
}

fn is_preserved(register: Register) -> bool {
    use Register::*;
    matches!(register, RBX | RBP | R12 | R13 | R14 | R15)
}

fn conditional(subject: &Subject, condition: &Condition) -> Meaning {
    let Condition { words, test, .. } = condition;
    let holds = format!("if the flags say {words} ({test})");
    let meaning = match subject.code.op_count() {
        _ if subject.code.is_jcc_short_or_near() => {
            Meaning::new("Conditional jump", &format!("Jumps to $0 {holds}"), "")
        }
        1 => Meaning::new(
            "Set on condition",
            &format!("Sets $0 to 1 {holds}, and to 0 if not"),
            "$0 ← condition",
        ),
        _ => Meaning::new(
            "Conditional move",
            &format!("{} {holds}", subject.either("Copies $1 to $0", "Sets $0 to $1")),
            "$0 ← $1 if the condition holds, else $0",
        )
        .note("It chooses without a jump, so there is nothing for the processor to mispredict."),
    };
    let Some((relation, number)) = condition.relation else { return meaning };
    let comparison = subject.either("cmp b, a", "cmp a, b");
    let kind = match number {
        Number::Signed => ", as signed numbers",
        Number::Unsigned => {
            ", as unsigned numbers. The same test follows floating-point comparisons"
        }
        _ => "",
    };
    meaning.note(&format!("After `{comparison}` it asks whether a {relation} b{kind}."))
}

/// What a `jcc`, `setcc` or `cmovcc` asks.
pub struct Condition {
    pub words: &'static str,
    pub test: &'static str,
    /// What it asks of two numbers that were compared.
    pub relation: Option<(&'static str, Number)>,
    pub holds: fn(StatusFlags) -> bool,
}

impl Condition {
    pub fn of(subject: &Subject) -> Option<Condition> {
        use ConditionCode as Code;
        let row = |words, test, relation, holds| Some(Condition { words, test, relation, holds });
        let [either, signed, unsigned] = [Number::Bits, Number::Signed, Number::Unsigned]
            .map(|number| move |relation| Some((relation, number)));
        match subject.code.condition_code() {
            _ if subject.code.is_loopcc() => None,
            Code::None => None,
            Code::e => row("“equal” or “zero”", "ZF = 1", either("="), |it| it.zero),
            Code::ne => {
                row("“not equal” or “not zero”", "ZF = 0", either("≠"), |it| !it.zero)
            }
            Code::l => row("“less”", "SF ≠ OF", signed("<"), |it| it.sign != it.overflow),
            Code::ge => {
                row("“greater or equal”", "SF = OF", signed("≥"), |it| it.sign == it.overflow)
            }
            Code::le => row("“less or equal”", "ZF = 1 or SF ≠ OF", signed("≤"), |it| {
                it.zero || it.sign != it.overflow
            }),
            Code::g => row("“greater”", "ZF = 0 and SF = OF", signed(">"), |it| {
                !it.zero && it.sign == it.overflow
            }),
            Code::b => row("“below”", "CF = 1", unsigned("<"), |it| it.carry),
            Code::ae => row("“above or equal”", "CF = 0", unsigned("≥"), |it| !it.carry),
            Code::be => row("“below or equal”", "CF = 1 or ZF = 1", unsigned("≤"), |it| {
                it.carry || it.zero
            }),
            Code::a => {
                row("“above”", "CF = 0 and ZF = 0", unsigned(">"), |it| !it.carry && !it.zero)
            }
            Code::s => row("“negative”", "SF = 1", None, |it| it.sign),
            Code::ns => row("“not negative”", "SF = 0", None, |it| !it.sign),
            Code::o => row("“overflow”", "OF = 1", None, |it| it.overflow),
            Code::no => row("“no overflow”", "OF = 0", None, |it| !it.overflow),
            Code::p => {
                row("“even parity” or “a NaN was compared”", "PF = 1", None, |it| it.parity)
            }
            Code::np => row("“odd parity” or “no NaN was compared”", "PF = 0", None, |it| {
                !it.parity
            }),
        }
    }
}
