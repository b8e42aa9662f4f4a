//! What the page's examples say of the optimizer is true: of the code, and of the remarks.

use toyc::driver::{self, Language, Options, Source, Stage};
use toyc::explain::remarks_text;
use toyc::opt::{Level, PassId};

use crate::support::fixtures;
use Claim::*;

/// Code is written as its lines joined by `; `, in Intel syntax and without `dword ptr` and its kin.
#[derive(Debug)]
enum Claim {
    Is(&'static str),
    Has(&'static str),
    Lacks(&'static str),
    Times(usize, &'static str),
    /// A remark at this line of the source has these words.
    Says(u32, &'static str),
    NeverSays(&'static str),
}

/// Checks one function of an example. With `--passes=` among the flags, its code is the IR.
#[track_caller]
fn check(example: &str, flags: &str, function: &str, claims: &[Claim]) {
    let text = std::fs::read_to_string(fixtures().join(format!("examples/{example}.c"))).unwrap();
    let (options, stage, start, end) = match flags.strip_prefix("--passes=") {
        Some(names) => {
            let only_passes = names.split(',').map(PassId::from_name).collect();
            let options = Options { only_passes, ..Options::default() };
            (options, Stage::Ssa, format!("function {function}("), "\n}")
        }
        None => {
            let options = Options::from_flags(flags.split(' ').chain(["-masm=intel"])).unwrap();
            (options, Stage::Asm, format!("\n{function}:"), ".cfi_endproc")
        }
    };
    let source = Source { name: "", text: &text, language: Language::C };
    let mut compilation =
        driver::emit(source, stage, &Options { record: true, verify: true, ..options });
    let listing = compilation.product.unwrap();
    let code = on_one_line(listing.split_once(&start).unwrap().1.split_once(end).unwrap().0);
    compilation.trace.remarks.retain(|remark| remark.function == function);
    let remarks = remarks_text(&compilation.trace.remarks, &compilation.sources);
    for claim in claims {
        let holds = match *claim {
            Is(whole) => code == whole,
            Has(part) => code.contains(part),
            Lacks(part) => !code.contains(part),
            Times(count, part) => code.matches(part).count() == count,
            Says(line, words) => {
                remarks.lines().any(|it| it.starts_with(&format!(":{line}:")) && it.contains(words))
            }
            NeverSays(words) => !remarks.contains(words),
        };
        assert!(holds, "{claim:?}\n{code}\n{remarks}");
    }
}

fn on_one_line(code: &str) -> String {
    let lines = code.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('.'));
    let plain = lines.map(|line| {
        let words = line.split_whitespace().filter(|it| *it != "ptr" && !it.ends_with("word"));
        words.collect::<Vec<_>>().join(" ")
    });
    plain.collect::<Vec<_>>().join("; ")
}

#[test]
fn a_branch_on_a_local_that_is_always_0() {
    let check = |flags, claims| check("30-dead-branch", flags, "scale", claims);
    check("-O0", &[Has("cmp [rbp-8], 0; je"), Has("imul"), NeverSays("remark")]);
    check(
        "-O2",
        &[
            Is("lea eax, [rdi+2]; ret"),
            Says(5, "`big` is always 0 (line 4), so this branch is never taken"),
            Says(6, "this never runs: at the test on line 5"),
        ],
    );
}

#[test]
fn a_remark_on_a_copy_says_which_copy() {
    let inlined = Says(7, "(inlined into `main` on line 11) `x` is 40");
    check("30-dead-branch", "-O2", "main", &[inlined, NeverSays("always")]);
    check(
        "35-induction-variable",
        "-O2",
        "count",
        &[
            Says(4, "(on entering the loop) `i * i` is 0, so `i * i < 9` is 1"),
            Says(4, "(in unrolled round 2) `i` is 1, so `i` becomes 2"),
            NeverSays("is always 1"),
        ],
    );
}

#[test]
fn summing_an_array() {
    const REMAINDER: &str = "add eax, [rdi+";
    let check = |flags, claims| check("31-vectorization", flags, "sum", claims);
    // Two more additions gather the four lanes at the end.
    check(
        "-O2",
        &[Times(1 + 2, "paddd"), Has(REMAINDER), Lacks("ymm"), Says(5, "a new loop does 4 at a")],
    );
    check(
        "-O3",
        &[
            Has("*4+48]"),
            Has(REMAINDER),
            Says(5, "vectorized"),
            Says(5, "the vector loop is unrolled"),
        ],
    );
    check("-O2 -mavx2", &[Has("vpaddd ymm"), Has(REMAINDER), Says(5, "a new loop does 8 at a")]);
    check("-Os", &[Times(1, "[rdi"), Lacks("xmm"), NeverSays("vectorized"), NeverSays("unrolled")]);
}

#[test]
fn a_vector_loop_is_unrolled_whatever_its_counter() {
    for ty in ["int", "unsigned", "long", "unsigned long"] {
        let text = format!(
            "int sum(int *a, {ty} n) {{ int s = 0; for ({ty} i = 0; i < n; i++) s += a[i]; return s; }}"
        );
        let source = Source { name: "", text: &text, language: Language::C };
        let code = driver::emit(source, Stage::Asm, &Options::at(Level::O3)).product.unwrap();
        assert!(code.matches("paddd").count() > 4, "{code}");
    }
}

#[test]
fn recursive_factorial() {
    let check = |flags, function, claims| check("32-factorial", flags, function, claims);
    const NO_TAIL_CALL: Claim = Says(6, "not a tail call: the multiplication on line 6");
    const JUMPS_BACK: Claim = Says(12, "so it can jump back to the start");
    check("-O2 -fno-accumulator", "factorial", &[Has("call factorial"), NO_TAIL_CALL]);
    for flags in ["-O2 -fno-accumulator", "-O2"] {
        check(flags, "factorial_times", &[Lacks("call"), Has("imul"), JUMPS_BACK]);
    }
    check(
        "-O2",
        "factorial",
        &[Lacks("call"), Lacks("xmm"), Has("imul"), NO_TAIL_CALL, Says(6, "accumulator")],
    );
    check(
        "-O2",
        "both",
        &[
            Lacks("factorial"),
            Says(16, "`factorial` is inlined"),
            Says(16, "`factorial_times` is inlined"),
        ],
    );
}

#[test]
fn a_pure_call_whose_result_is_dropped() {
    let check = |flags, function, claims| check("33-unused-call", flags, function, claims);
    check("-O0", "mix", &[Has("mov [rbp-4], edi"), Has("mov [rbp-20], r8d"), Lacks("sub rsp")]);
    check("-O0", "main", &[Has("call mix"), NeverSays("remark")]);
    check(
        "-O1",
        "main",
        &[Is("xor eax, eax; ret"), Says(6, "the result is not used, and `mix` changes nothing")],
    );
}

#[test]
fn constants_fold_and_dead_code_goes() {
    let check = |flags, claims| check("34-constant-folding", flags, "seconds", claims);
    check("-O0", &[Times(3, "imul"), NeverSays("remark")]);
    check(
        "-O1",
        &[
            Is("mov eax, 86400; ret"),
            Says(5, "`hours` is always 24 (line 4)"),
            Says(5, "`total` is always 86400"),
            Says(6, "nothing that is left needs this value of `spare`"),
            Says(8, "this never runs"),
        ],
    );
}

#[test]
fn a_loop_whose_test_squares_its_counter() {
    let check = |flags, claims| check("35-induction-variable", flags, "count", claims);
    const SIMPLER: Claim = Says(4, "`i * i < 9` ends the loop just when `i` gets to 3");
    check("--passes=ssa,indvars", &[Has("t4: i32 = i.2 < 3; if t4 goto"), SIMPLER]);
    check(
        "-O2",
        &[Times(3, "printf"), Lacks("cmp"), Lacks("imul"), SIMPLER, Says(4, "loop is unrolled")],
    );
}

#[test]
fn a_counting_sum() {
    let check = |flags, claims| check("36-counting-sum", flags, "sum_to", claims);
    check("-O0", &[Has("mov eax, [rbp-8]; add eax, [rbp-12]; mov [rbp-8], eax")]);
    check("-Og", &[Lacks("["), Lacks("push"), Has("jmp"), Says(3, "none is spilled")]);
    check("-O2", &[Has("imul"), Says(7, "a formula gives the last value of `total`")]);
}

#[test]
fn a_call_with_eight_arguments() {
    let check = |flags, function, claims| check("37-eight-arguments", flags, function, claims);
    check("-O1", "main", &[Has("mov [rsp], 7; mov [rsp+8], 8"), Has("mov r9d, 6; call add")]);
    check("-O1", "add", &[Has("[rsp+8]"), Has("[rsp+16]"), Says(3, "rsp is enough")]);
    check("-O2", "main", &[Lacks("call add"), Has(", 36"), Says(9, "`add` is inlined")]);
}

#[test]
fn a_leaf_whose_locals_outgrow_the_red_zone() {
    let check = |flags, function, claims| check("38-red-zone", flags, function, claims);
    for flags in ["-O0", "-O1"] {
        check(flags, "small", &[Lacks("sub rsp"), Has("*4-")]);
        check(flags, "large", &[Has("sub rsp, 4")]);
    }
    check("-O1", "small", &[Says(6, "`squares` stays in memory: it is indexed here")]);
    check("-O1", "large", &[Says(10, "rsp is enough")]);
}

#[test]
fn a_dense_switch() {
    let check = |flags, claims| check("25-jump-table", flags, "apply", claims);
    check("-O1", &[Times(1, "cmp"), Has("cmp edi, 5; ja"), Has("jmp r"), Says(5, "`lea`")]);
    check("-O0", &[Times(1, "cmp"), Has("jmp r")]);
}

#[test]
fn a_loop_invariant_product() {
    let check = |function, claims| check("39-loop-invariant", "-O1", function, claims);
    check(
        "fill",
        &[
            Times(1, "imul"),
            Has("imul edx, ecx; xor eax, eax"),
            Says(5, "`a * b` is the same in every round, so it is computed once, before the loop"),
        ],
    );
    check(
        "fill_from_global",
        &[
            Has("[rip+n]; add"),
            Says(12, "not hoisted: the store through `p` on line 12 may change `n`"),
        ],
    );
}

#[test]
fn a_repeated_subexpression() {
    let check = |flags, claims| check("40-common-subexpression", flags, "blend", claims);
    check("-Og", &[Times(2, "imul")]);
    check("-O1", &[Times(1, "imul"), Says(5, "`a * b` was computed on line 4")]);
}

#[test]
fn loops_that_cannot_be_vectorized() {
    let check = |function, claims| check("41-not-vectorized", "-O2", function, claims);
    check("running_sum", &[Lacks("xmm"), Says(4, "so the rounds must run in order")]);
    check("float_sum", &[Has("addss"), Lacks("addps"), Says(10, "would round differently")]);
}

#[test]
fn an_overflow_check_that_vanishes() {
    let check = |flags, function, claims| check("42-overflow-check", flags, function, claims);
    check("-O1", "has_room", &[Is("mov eax, 1; ret"), Says(4, "undefined behaviour in C")]);
    check("-O1 -fwrapv", "has_room", &[Has("cmp"), NeverSays("undefined")]);
    check("-O1", "has_room_unsigned", &[Has("cmp"), NeverSays("undefined")]);
    check("-O2", "main", &[Says(8, "`x` is -1 (4294967295 if unsigned; line 13)")]);
}

#[test]
fn a_store_of_another_type() {
    let check = |flags, function, claims| check("43-aliasing", flags, function, claims);
    check("-O2", "same_type", &[Has("mov eax, [rdi]"), Says(6, "through `b` on line 5 may have")]);
    check("-O2", "other_type", &[Has("mov eax, 1"), Says(12, "`b` on line 11 is of another type")]);
    check("-O2 -fno-strict-aliasing", "other_type", &[Has("mov eax, [rdi]")]);
}
