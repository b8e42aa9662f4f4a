//! A guest can do anything, and the worst that comes of it is a fault.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use toyc::emulator::Machine;
use toyc::runtime::layout::{IMAGE_START, STACK_END, STACK_START};
use toyc::runtime::library::{Arguments, FUNCTIONS, Reply};
use toyc::runtime::{Launch, Process, link};

use super::build_main;
use super::machine_code::function;

#[test]
fn library_functions_survive_any_arguments() {
    const TEXTS: &str = "% % % %% %5 %*. %2$ %9999999999 .3 # - 0 l h m n s c d a g [ ^ ] w r+ a+ 0x1 \
        p-9999999999 e9 nan( é \u{10ffff} C.UTF-8 V Z";
    let fragments: Vec<&str> = TEXTS.split(' ').collect();
    let (mut random, image) = (Rng::with_seed(1), build_main("").image);
    for _ in 0..60 {
        let (mut process, _) = Process::start(image.clone(), &Launch::default()).unwrap();
        process.input.provide(b"12 words and\n-0x1.8p3 more\n");
        let streams = ["stdin", "stdout"]
            .map(|name| process.memory.load_u64(image.symbol(name).unwrap().address).unwrap());
        let buffers = [0, 1, 2, 3].map(|index| STACK_END - 0x8000 + 0x100 * index);
        let edges = [0, 1, 2, 3, 16, 100, 1 << 31, 1 << 63, u64::MAX >> 1, u64::MAX - 7, u64::MAX];
        let ends = [IMAGE_START, STACK_START, STACK_END - 9, STACK_END - 1];
        // What calls return, such as blocks and files, is passed to later ones.
        let mut results = streams.to_vec();
        for _ in 0..2000 {
            let buffer = *random.choice(&buffers).unwrap();
            let text: String =
                (0..random.u8(0..8)).map(|_| *random.choice(&fragments).unwrap()).collect();
            let words = [(); 8].map(|()| random.choice(edges).unwrap().to_le_bytes());
            let contents = if random.bool() {
                &[text.as_bytes(), &[0]].concat()
            } else {
                words.as_flattened()
            };
            process.memory.write(buffer, contents).unwrap();

            let pools: [&[u64]; 6] = [&buffers, &buffers, &edges, &ends, &streams, &results];
            let integers = [(); 6].map(|()| {
                let pool = random.choice(pools).unwrap();
                *random.choice(pool).unwrap()
            });
            let floats = [(); 8].map(|()| {
                if random.bool() { random.u64(..) } else { random.choice(edges).unwrap() }
            });
            let function = random.choice(FUNCTIONS).unwrap();
            let call =
                || function.call(&mut process, Arguments::new(&integers, &floats, buffer), 0);
            let outcome = catch_unwind(AssertUnwindSafe(call));
            assert!(outcome.is_ok(), "{} panicked on {integers:x?} {floats:x?}", function.name);
            if let Ok(Ok(Reply::Integer(address @ 0x1_0000_0000..))) = outcome {
                results.push(address);
            }
        }
    }
}

#[test]
fn random_bytes_run_the_same_in_steps_as_at_once() {
    let mut random = Rng::with_seed(2);
    for _ in 0..1000 {
        let bytes = [(); 4].map(|()| random.u128(..).to_le_bytes());
        let image = link(&[function("main", &[bytes.as_flattened()], "rand")]).unwrap();
        let image = std::sync::Arc::new(image);
        let [mut stepped, mut whole] =
            [(); 2].map(|()| Machine::new(image.clone(), &Launch::default()).unwrap());
        (1..=100).for_each(|count| _ = stepped.run_to(count));
        assert_eq!(stepped.status(), whole.run_to(100));
        assert_eq!((stepped.registers(), stepped.counts()), (whole.registers(), whole.counts()));
    }
}
