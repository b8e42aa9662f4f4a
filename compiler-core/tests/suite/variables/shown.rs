//! The rows that the page gets.

use toyc::driver::Program;
use toyc::emulator::Machine;
use toyc::explain::variables::Watch;
use toyc::runtime::{Launch, Status};

use super::Sample;

/// Stopped at its first call of `putchar`.
fn stop(program: &Program) -> Machine {
    let mut machine = Machine::new(program.image.clone(), &Launch::default()).unwrap();
    run_to_putchar(&mut machine);
    machine
}

fn run_to_putchar(machine: &mut Machine) {
    while *machine.run(1) == Status::Running {
        let function = machine.image().library_function_at(machine.registers().rip);
        if function.is_some_and(|it| it.name == "putchar") {
            return;
        }
    }
    panic!("the program has ended");
}

/// `type path = value` for each row, with the rows of these paths unfolded.
fn rows(program: &Program, machine: &Machine, unfolded: &[&str]) -> Vec<String> {
    let (inspector, mut watch) = (program.inspect(machine), Watch::default());
    let mut folds = Vec::new();
    for &path in unfolded {
        let mut rows = watch.view(&inspector, &folds).rows.into_iter();
        folds.push((rows.find(|row| row.path == path || row.name == path).expect(path).key, true));
    }
    let rows =
        watch.view(&inspector, &folds).rows.into_iter().map(|row| match (row.depth, row.target) {
            (0, _) => format!("{}{} {}", row.name, row.value, row.place),
            (_, Some(target)) => format!("{} {} = &{target}", row.type_name, row.path),
            (_, None) => format!("{} {} = {}", row.type_name, row.path, row.value),
        });
    rows.collect()
}

#[track_caller]
fn assert_has(rows: &[String], expected: &[&str]) {
    for line in expected {
        assert!(rows.iter().any(|row| row.trim() == *line), "no `{line}` in {rows:#?}");
    }
}

const TYPES: &str = r#"#include <stdio.h>
#include <stdlib.h>
typedef struct node { int value; struct node *next; } Node;
enum colour { RED, GREEN = 5 };
static const char *const greeting = "hi\n";
int main(int count, char **arguments) {
    size_t size = count + 3;
    int grid[size][2];
    for (int i = 0; i < 3; i++) grid[i][0] = i, grid[i][1] = -i;
    struct { signed small : 3; unsigned flag : 1; union { float real; int bits; }; } mixed = {-2, 1, {1.5f}};
    enum colour colour = GREEN;
    char word[8] = "it's", letter = 'x';
    _Alignas(64) int aligned = 7;
    int *inside = &aligned, (*print)(const char *) = puts;
    Node *list = malloc(sizeof *list);
    *list = (Node){1, calloc(1, sizeof *list)};
    short *numbers = calloc(5, sizeof *numbers);
    free(malloc(100));
    putchar(*greeting);
    int later = 1;
    return later;
}"#;

#[test]
fn every_kind_of_type_is_shown_as_the_source_has_it() {
    let program = Sample::c("types.c", TYPES).build("-O0").unwrap();
    let rows = rows(&program, &stop(&program), &["list", "list->next", "numbers", "mixed"]);
    assert_has(
        &rows,
        &[
            "size_t size = 3",
            "int[3][2] grid = {{0, 0}, {1, -1}, {2, -2}}",
            "int mixed.small = -2",
            "unsigned int mixed.flag = 1",
            "union {…} mixed = {real = 1.5, bits = 1069547520}",
            "enum colour colour = GREEN",
            "char[8] word = \"it's\"",
            "char letter = 120 'x'",
            "int aligned = 7",
            "int * inside = &aligned",
            "int (*)(const char *) print = &puts",
            "int list->value = 1",
            "struct node * list->next->next = NULL",
            "short numbers[4] = 0",
            "const char *const greeting = \"hi\\n\"",
            "Heap 42 bytes in 3 blocks",
        ],
    );
    assert!(rows.iter().any(|row| row.starts_with("short[5] 0x")), "{rows:#?}");
    assert!(!rows.iter().any(|row| row.contains(" later") || row.contains(" i =")), "{rows:#?}");
}

const OPTIMIZED: &str = "int putchar(int);
struct point { long x, y; };
volatile int seed = 20;
static int report(struct point at) { int sum = at.x + at.y; putchar(sum); return sum + at.x * at.y; }
__attribute__((noinline)) int middle(long n) { struct point p = {n, n + 1}; return report(p) * p.y + n; }
int main(void) {
    int kept = seed * 2, total = 0;
    for (int i = 0; i < seed; i++)
        total += middle(seed + i) + kept;
    return total;
}";

#[test]
fn optimized_code_shows_inlined_calls_split_structs_and_saved_registers() {
    let program = Sample::c("optimized.c", OPTIMIZED).build("-O2").unwrap();
    let mut machine = stop(&program);
    assert_has(
        &rows(&program, &machine, &["main"]),
        &[
            "report({x = 20, y = 21}) inlined, line 4",
            "int sum = 41",
            "middle(20) line 5",
            "struct point p = {x = 20, y = 21}",
            "int kept = 40",
        ],
    );
    let inspector = program.inspect(&machine);
    assert!((0..16).any(|number| inspector.register_names(number).contains(&"p.y".to_owned())));
    let mut watch = Watch::default();
    watch.view(&inspector, &[]);
    run_to_putchar(&mut machine);
    let rows = watch.view(&program.inspect(&machine), &[]).rows;
    let changed: Vec<&str> = rows.iter().filter(|row| row.changed).map(|row| &*row.name).collect();
    assert_eq!(changed, ["at", "sum", "n", "p"]);
}

#[test]
fn a_global_that_a_loop_keeps_in_a_register_is_read_from_there() {
    let text = "int total, limit = 9;
        int main(void) { for (int i = 0; i < limit; i++) total = total * 2 + 1; return total; }";
    let program = Sample::c("promoted.c", text).build("-O2").unwrap();
    let mut machine = Machine::new(program.image.clone(), &Launch::default()).unwrap();
    let address = machine.image().symbol("total").unwrap().address;
    let mut while_memory_lags = Vec::new();
    while *machine.run(1) == Status::Running && machine.memory().load(address) == Ok([0; 4]) {
        while_memory_lags.extend(rows(&program, &machine, &[]));
    }
    assert_has(&while_memory_lags, &["int total = 1", "int total = 255"]);
}

#[test]
fn long_lists_and_deep_recursion_are_cut_short() {
    let text = "int putchar(int); int many[1000000];
        int down(int n) { return n ? down(n - 1) : putchar(n); } int main(void) { return down(5000); }";
    let program = Sample::c("deep.c", text).build("-O0").unwrap();
    let rows = rows(&program, &stop(&program), &["many", "999968 more"]);
    assert_has(
        &rows,
        &["down(0) line 2", "down(5000) line 2", "main() line 2", "int many[63] = 0"],
    );
    assert!(rows.len() < 120);
}

#[test]
fn a_listing_names_the_parts_of_a_split_struct() {
    let program = Sample::c("optimized.c", OPTIMIZED).build("-O2").unwrap();
    let functions = program.units[0].1.assembly.functions.iter();
    let mut names = functions.flat_map(|it| it.instructions()).flat_map(|it| &it.names).flatten();
    assert!(names.any(|name| &**name == "p.y"));
}
