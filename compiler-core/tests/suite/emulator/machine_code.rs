//! What toyc's own output never does: linking errors, ABI slips and odd code.

use toyc::abi::object::{
    Definition, Object, ObjectSymbol, Relocation, RelocationKind, SectionKind,
};
use toyc::emulator::Machine;
use toyc::runtime::Counts;
use toyc::runtime::{FaultKind, Launch, LinkError, Location, StartError, Status, link};

const PUSH_RAX: &[u8] = &[0x50];
const POP_RCX: &[u8] = &[0x59];
const RET: &[u8] = &[0xc3];
/// To the symbol that `function` is given.
const CALL: &[u8] = &[0xe8, 0, 0, 0, 0];

pub fn function(name: &str, instructions: &[&[u8]], callee: &str) -> Object {
    let mut object = Object::default();
    let text = &mut object[SectionKind::Text];
    for &instruction in instructions {
        if instruction == CALL {
            let offset = text.bytes.len() as u64 + 1;
            text.relocations.push(Relocation {
                offset,
                kind: RelocationKind::Plt32,
                symbol: 1,
                addend: -4,
            });
        }
        text.bytes.extend(instruction);
    }
    text.size = text.bytes.len() as u64;
    let definition = Definition { section: SectionKind::Text, offset: 0, size: text.size };
    for (name, definition) in [(name, Some(definition)), (callee, None)] {
        object.symbols.push(ObjectSymbol { name: name.to_owned(), global: true, definition });
    }
    object
}

fn run(objects: &[Object]) -> Machine {
    let mut machine = Machine::new(link(objects).unwrap(), &Launch::default()).unwrap();
    machine.run_to(1000);
    machine
}

fn fault_of(instructions: &[&[u8]]) -> FaultKind {
    match run(&[function("main", instructions, "rand")]).status() {
        Status::Faulted(fault) => fault.kind.clone(),
        status => panic!("{status:?}"),
    }
}

#[test]
fn the_library_wants_an_aligned_stack() {
    assert_eq!(fault_of(&[CALL, RET]), FaultKind::MisalignedStack);
}

#[test]
fn the_library_spoils_caller_saved_registers_only() {
    // xor %r8d, %r8d
    let machine =
        run(&[function("main", &[PUSH_RAX, &[0x45, 0x31, 0xc0], CALL, POP_RCX, RET], "rand")]);
    let [rax, _, _, rbx, _, _, _, _, r8, ..] = machine.registers().general;
    assert_eq!((rax, rbx), (1_804_289_383, 0));
    assert_ne!(r8, 0);
}

#[test]
fn an_unknown_instruction_is_a_fault() {
    assert_eq!(fault_of(&[&[0x0f, 0x05]]), FaultKind::UnknownInstruction("syscall".to_owned()));
    assert!(matches!(fault_of(&[PUSH_RAX]), FaultKind::BadAccess(_)));
}

#[test]
fn a_jump_can_land_inside_an_instruction() {
    // The jump skips the opcode of a `mov`, whose immediate is `mov $7, %al; ret`.
    let machine = run(&[function("main", &[&[0xeb, 1], &[0xb8, 0xb0, 7, 0xc3, 0]], "rand")]);
    assert_eq!(*machine.status(), Status::Exited(7));
}

#[test]
fn fs_holds_a_canary() {
    // mov %fs:0x28, %rax
    let machine =
        run(&[function("main", &[&[0x64, 0x48, 0x8b, 0x04, 0x25, 0x28, 0, 0, 0], RET], "rand")]);
    assert_eq!(*machine.status(), Status::Exited(0));
    assert_ne!(machine.registers().general[0], 0);
}

#[test]
fn counts_follow_the_instructions_executed() {
    // mov $3, %ecx; again: call leaf; dec %ecx; jne again; ret
    let main =
        function("main", &[&[0xb9, 3, 0, 0, 0], CALL, &[0xff, 0xc9], &[0x75, 0xf7], RET], "leaf");
    // push %rax; pop %rax; ret
    let machine = run(&[main, function("leaf", &[PUSH_RAX, &[0x58], RET], "main")]);
    let times: Vec<u64> = machine.execution_counts().map(|(_, times)| times).collect();
    assert_eq!(times, [1, 3, 3, 3, 1, 3, 3, 3]);
    let expected =
        Counts { instructions: 20, loads: 7, stores: 6, branches: 3, calls: 3, peak_stack: 24 };
    assert_eq!(machine.counts(), expected);
}

#[test]
fn addresses_lead_back_to_objects_and_symbols() {
    let image =
        link(&[function("main", &[CALL, RET], "rand"), function("rand", &[PUSH_RAX, RET], "main")])
            .unwrap();
    let location = Location { object: 1, section: SectionKind::Text, offset: 1 };
    let address = image.address_of(location);
    assert_eq!(image.location_of(address), Some(location));
    assert_eq!(image.symbol_at(address), image.symbol("rand"));
    assert_eq!(image.symbol_at(address + 1), None);
    // The program's `rand` takes the library's place: the call goes one byte on.
    assert_eq!(image.text()[..5], [0xe8, 1, 0, 0, 0]);
}

#[test]
fn what_cannot_be_linked_or_started_is_an_error() {
    let leaf = || function("leaf", &[RET], "rand");
    let duplicate = LinkError::Duplicate { name: "leaf".to_owned(), objects: [0, 1] };
    assert_eq!(link(&[leaf(), leaf()]).err(), Some(duplicate));
    let mut huge = leaf();
    huge[SectionKind::Zeroed].size = u64::MAX;
    assert_eq!(link(&[huge]).err(), Some(LinkError::TooLarge));
    assert_eq!(
        Machine::new(link(&[leaf()]).unwrap(), &Launch::default()).err(),
        Some(StartError::NoMain)
    );
}
