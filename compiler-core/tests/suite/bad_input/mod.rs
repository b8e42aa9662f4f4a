//! Sources that are too large, half typed, oddly encoded or pasted from slides.

mod c;
mod command;
mod text;
mod toy;
mod typing;

/// A quarter of what the command and the page have.
const STACK_BYTES: usize = 2 << 20;

fn on_a_small_stack<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap()
}

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}
