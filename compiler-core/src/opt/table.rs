//! The pass table. The levels, the `-f` flags, `--help` and the page all derive from it.

use super::editor::Editor;
use super::{
    Level, calls, cfg, copy_prop, cse, dce, fold, if_convert, loops, memory, range_tests, sccp,
    short_division, slp, ssa, state_machines, strength, thread, widen,
};

pub struct Pass {
    pub id: PassId,
    /// For `-fNAME`, `-fno-NAME` and `--passes`.
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// The pass that does this job in gcc, and in LLVM.
    pub elsewhere: [&'static str; 2],
    /// The levels at which it is on.
    pub levels: &'static [Level],
    /// None for a step of the back end, which asks whether it is switched on.
    pub(super) run: Option<fn(&mut Editor)>,
}

const FROM_OG: &[Level] = &[Level::Og, Level::O1, Level::O2, Level::O3, Level::Os];
const FROM_O1: &[Level] = &[Level::O1, Level::O2, Level::O3, Level::Os];
const FROM_O2: &[Level] = &[Level::O2, Level::O3, Level::Os];
const FAST_FROM_O1: &[Level] = &[Level::O1, Level::O2, Level::O3];
const FAST_FROM_O2: &[Level] = &[Level::O2, Level::O3];

macro_rules! passes {
    ($($id:ident { $($field:ident: $value:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum PassId { $($id,)* }

        pub const PASSES: &[Pass] = &[$(Pass { id: PassId::$id, $($field: $value,)* },)*];
    };
}

passes! {
    Ssa {
        name: "ssa",
        title: "SSA construction",
        summary: "Gives each assignment its own name, with a phi where paths meet",
        elsewhere: ["ssa", "mem2reg"],
        levels: FROM_OG,
        run: Some(ssa::run),
    }
    CopyProp {
        name: "copy-prop",
        title: "copy propagation",
        summary: "Uses the original in place of a copy",
        elsewhere: ["copyprop", "instsimplify"],
        levels: FROM_OG,
        run: Some(copy_prop::run),
    }
    Fold {
        name: "fold",
        title: "constant folding",
        summary: "Works out what has constant operands, and applies rules of algebra",
        elsewhere: ["forwprop", "instcombine"],
        levels: FROM_OG,
        run: Some(fold::run),
    }
    Sccp {
        name: "sccp",
        title: "constant propagation",
        summary: "Follows constants through branches and loops, and drops paths that are never taken",
        elsewhere: ["ccp", "sccp"],
        levels: FROM_O1,
        run: Some(sccp::run),
    }
    Cse {
        name: "cse",
        title: "common subexpressions",
        summary: "Reuses a result that has been computed already",
        elsewhere: ["fre", "early-cse"],
        levels: FROM_O1,
        run: Some(cse::run),
    }
    PureCalls {
        name: "pure-calls",
        title: "unused pure calls",
        summary: "Removes a call that has no effects, if its result is not used",
        elsewhere: ["pure-const, dce", "function-attrs, adce"],
        levels: FROM_O1,
        run: Some(calls::pure::run),
    }
    Dce {
        name: "dce",
        title: "dead code",
        summary: "Removes what nothing depends on",
        elsewhere: ["dce", "adce"],
        levels: FROM_OG,
        run: Some(dce::run),
    }
    Cfg {
        name: "cfg",
        title: "control-flow clean-up",
        summary: "Joins blocks in a straight line, and skips empty ones",
        elsewhere: ["cleanup_cfg", "simplifycfg"],
        levels: FROM_O1,
        run: Some(cfg::run),
    }
    Sroa {
        name: "sroa",
        title: "structs into scalars",
        summary: "Splits a small variable in memory into parts that can have registers",
        elsewhere: ["esra, sra", "sroa"],
        levels: FROM_O1,
        run: Some(memory::sroa::run),
    }
    TailRecursion {
        name: "tail-recursion",
        title: "tail recursion",
        summary: "Turns a function's last call to itself into a loop",
        elsewhere: ["tailr", "tailcallelim"],
        levels: FROM_O2,
        run: Some(calls::tail::run_recursion),
    }
    Accumulator {
        name: "accumulator",
        title: "recursion into accumulators",
        summary: "Turns recursion such as `n * f(n - 1)` into a loop",
        elsewhere: ["tailr", "tailcallelim"],
        levels: FROM_O2,
        run: Some(calls::tail::run_accumulator),
    }
    Inline {
        name: "inline",
        title: "inlining",
        summary: "Replaces a call with the callee's body",
        elsewhere: ["einline, inline", "inline"],
        levels: FROM_O2,
        run: Some(calls::inline::run),
    }
    InlineRecursion {
        name: "inline-recursion",
        title: "inlining of recursion",
        summary: "Inlines a small function into itself, so that it makes fewer calls",
        elsewhere: ["inline", "none"],
        levels: &[Level::O3],
        run: Some(calls::inline::run_recursive),
    }
    Unpack {
        name: "unpack",
        title: "unpacked fields",
        summary: "Takes apart two fields that share a register only because a call passed them so",
        elsewhere: ["sra, fre", "instcombine"],
        levels: FROM_O2,
        run: Some(memory::unpack::run),
    }
    Loads {
        name: "loads",
        title: "redundant loads",
        summary: "Reuses a value that was loaded or stored before",
        elsewhere: ["fre", "gvn"],
        levels: FROM_O2,
        run: Some(memory::loads::run),
    }
    Thread {
        name: "thread",
        title: "jump threading",
        summary: "Skips a test whose answer is known on the way to it",
        elsewhere: ["thread", "jump-threading"],
        levels: FROM_O1,
        run: Some(thread::run),
    }
    Rotate {
        name: "rotate",
        title: "loop rotation",
        summary: "Moves a loop's test to the bottom",
        elsewhere: ["ch", "loop-rotate"],
        levels: FAST_FROM_O1,
        run: Some(loops::rotate::run),
    }
    Licm {
        name: "licm",
        title: "invariant motion",
        summary: "Does once, before a loop, what is the same in every round",
        elsewhere: ["lim", "licm"],
        levels: FROM_O1,
        run: Some(loops::licm::run),
    }
    Indvars {
        name: "indvars",
        title: "induction variables",
        summary: "Simplifies a loop's test, and replaces a loop that only adds with a formula",
        elsewhere: ["ivcanon, sccp", "indvars, loop-deletion"],
        levels: FROM_O2,
        run: Some(loops::indvars::run),
    }
    Unroll {
        name: "unroll",
        title: "full unrolling",
        summary: "Writes out every round of a loop that has few",
        elsewhere: ["cunroll", "loop-unroll-full"],
        levels: FROM_O2,
        run: Some(loops::unroll::run_full),
    }
    BaseCases {
        name: "base-cases",
        title: "inlined base cases",
        summary: "Tests for the end of a recursion before the call, not after it",
        elsewhere: ["fnsplit", "partial-inliner"],
        levels: FAST_FROM_O2,
        run: Some(calls::base_case::run),
    }
    DeadStores {
        name: "dead-stores",
        title: "dead stores",
        summary: "Removes a store that nothing can read",
        elsewhere: ["dse", "dse"],
        levels: FROM_O2,
        run: Some(memory::dead_stores::run),
    }
    Promote {
        name: "promote",
        title: "globals in registers",
        summary: "Keeps a fixed place in memory in a register across a loop",
        elsewhere: ["lim", "licm"],
        levels: FROM_O2,
        run: Some(loops::promote::run),
    }
    RangeTests {
        name: "range-tests",
        title: "range tests",
        summary: "Tests both ends of a range with one comparison",
        elsewhere: ["reassoc", "instcombine"],
        levels: FROM_O2,
        run: Some(range_tests::run),
    }
    StateMachines {
        name: "state-machines",
        title: "state machines",
        summary: "Jumps from case to case of a `switch` in a loop, where the next state is known",
        elsewhere: ["threadfull", "dfa-jump-threading"],
        levels: FAST_FROM_O2,
        run: Some(state_machines::run),
    }
    IfConvert {
        name: "if-convert",
        title: "conditional moves",
        summary: "Computes both sides of a short `if`, and picks one without a branch",
        elsewhere: ["phiopt, ce1", "simplifycfg"],
        levels: FROM_O2,
        run: Some(if_convert::run),
    }
    Vectorize {
        name: "vectorize",
        title: "loop vectorization",
        summary: "Does several rounds of a loop at once, in SSE2 or AVX2",
        elsewhere: ["vect", "loop-vectorize"],
        levels: FAST_FROM_O2,
        run: Some(loops::vectorize::run),
    }
    Slp {
        name: "slp",
        title: "straight-line vectorization",
        summary: "Does the same arithmetic on neighbouring floats, such as a struct's fields, in one vector",
        elsewhere: ["slp", "slp-vectorizer"],
        levels: FAST_FROM_O2,
        run: Some(slp::run),
    }
    PartialUnroll {
        name: "partial-unroll",
        title: "partial unrolling",
        summary: "Does several rounds of a short loop for each test",
        elsewhere: ["loop2_unroll", "loop-unroll"],
        levels: &[Level::O3],
        run: Some(loops::unroll::run_partial),
    }
    Widen {
        name: "widen",
        title: "wide variables",
        summary: "Keeps a `char` or `short` in 32 bits, so that reading it needs no extension",
        elsewhere: ["ree", "type-promotion"],
        levels: FROM_O2,
        run: Some(widen::run),
    }
    LoopStrength {
        name: "loop-strength",
        title: "loop strength reduction",
        summary: "Keeps addresses and products up to date by adding, and widens counters once",
        elsewhere: ["ivopts", "loop-reduce"],
        levels: FROM_O2,
        run: Some(loops::strength::run),
    }
    Strength {
        name: "strength",
        title: "strength reduction",
        summary: "Turns division and multiplication by a constant into cheaper instructions",
        elsewhere: ["expand", "DAGCombiner, in x86-isel"],
        levels: FROM_OG,
        run: Some(strength::run),
    }
    ShortDivision {
        name: "short-division",
        title: "short division",
        summary: "Divides in 32 bits where a test at run time finds that both 64-bit numbers fit",
        elsewhere: ["-m8bit-idiv, for 8 bits", "codegenprepare"],
        levels: &[Level::O3],
        run: Some(short_division::run),
    }
    Sink {
        name: "sink",
        title: "late steps",
        summary: "Steps a counter after the last use of its old value, so that both can share a register",
        elsewhere: ["sink", "machine-sink"],
        levels: FROM_O1,
        run: Some(loops::sink::run),
    }
    TailCalls {
        name: "tail-calls",
        title: "tail calls",
        summary: "Makes a function's last call with a jump",
        elsewhere: ["tailc", "tailcallelim"],
        levels: FROM_O2,
        run: Some(calls::tail::run_siblings),
    }
    Regalloc {
        name: "regalloc",
        title: "register allocation",
        summary: "Keeps variables in registers, by graph colouring",
        elsewhere: ["ira, reload", "greedy"],
        levels: FROM_OG,
        run: None,
    }
    Dispatch {
        name: "dispatch",
        title: "threaded dispatch",
        summary: "Ends each case of a `switch` in a loop with its own jump to the next case",
        elsewhere: ["compgotos", "tailduplication"],
        levels: FAST_FROM_O2,
        run: None,
    }
    BlockLayout {
        name: "block-layout",
        title: "block layout",
        summary: "Orders blocks so that likely paths need no jumps",
        elsewhere: ["bbro", "block-placement"],
        levels: FROM_O1,
        run: None,
    }
    OmitFramePointer {
        name: "omit-frame-pointer",
        title: "frame pointer omission",
        summary: "Addresses the frame from rsp, which frees rbp for values",
        elsewhere: ["ira, pro_and_epilogue", "prologepilog"],
        levels: FROM_OG,
        run: None,
    }
    Peephole {
        name: "peephole",
        title: "peephole",
        summary: "Replaces short runs of machine instructions with better ones",
        elsewhere: ["peephole2", "peephole-opt"],
        levels: FROM_O1,
        run: None,
    }
}

impl PassId {
    pub fn pass(self) -> &'static Pass {
        &PASSES[self as usize]
    }

    pub fn from_name(name: &str) -> Option<PassId> {
        PASSES.iter().find(|pass| pass.name == name).map(|pass| pass.id)
    }

    /// Whether it rewrites the IR, as opposed to being a step of the back end.
    pub fn works_on_ir(self) -> bool {
        self.pass().run.is_some()
    }
}
