//! Pseudo-random numbers, in the same sequences as glibc's.

use super::call::Result;
use crate::runtime::Process;

#[derive(Clone)]
pub struct Generators {
    additive: Additive,
    /// The state of the `drand48` family.
    congruential: u64,
}

impl Default for Generators {
    fn default() -> Self {
        Generators { additive: Additive::new(1), congruential: 0 }
    }
}

/// Each number is the sum of those 3 and 31 places before it.
#[derive(Clone)]
struct Additive {
    recent: [u32; 31],
    oldest: usize,
}

impl Additive {
    fn new(seed: i32) -> Additive {
        let mut word = i64::from(if seed == 0 { 1 } else { seed });
        let recent = std::array::from_fn(|_| {
            let current = word as u32;
            word = (word * 16807).rem_euclid(i32::MAX.into());
            current
        });
        let mut generator = Additive { recent, oldest: 3 };
        (0..310).for_each(|_| _ = generator.next());
        generator
    }

    fn next(&mut self) -> i32 {
        let length = self.recent.len();
        let sum =
            self.recent[self.oldest].wrapping_add(self.recent[(self.oldest + length - 3) % length]);
        self.recent[self.oldest] = sum;
        self.oldest = (self.oldest + 1) % length;
        (sum >> 1) as i32
    }
}

pub fn rand(process: &mut Process) -> Result<i32> {
    Ok(process.library.random.additive.next())
}

pub fn srand(process: &mut Process, seed: i32) -> Result<()> {
    process.library.random.additive = Additive::new(seed);
    process.charge(500);
    Ok(())
}

pub fn rand_r(process: &mut Process, seed: u64) -> Result<i32> {
    let cell = process.memory.cell(seed)?;
    let mut next_bits = |count: u32| {
        let state = u32::from_le_bytes(*cell).wrapping_mul(1_103_515_245).wrapping_add(12345);
        *cell = state.to_le_bytes();
        (state >> 16) % (1 << count)
    };
    Ok((next_bits(11) << 20 | next_bits(10) << 10 | next_bits(10)) as i32)
}

fn next_48_bits(process: &mut Process) -> u64 {
    let state = &mut process.library.random.congruential;
    *state = state.wrapping_mul(0x5_deec_e66d).wrapping_add(11) % (1 << 48);
    *state
}

pub fn srand48(process: &mut Process, seed: i32) -> Result<()> {
    process.library.random.congruential = u64::from(seed.cast_unsigned()) << 16 | 0x330e;
    Ok(())
}

pub fn drand48(process: &mut Process) -> Result<f64> {
    Ok(next_48_bits(process) as f64 / (1u64 << 48) as f64)
}

pub fn lrand48(process: &mut Process) -> Result<u64> {
    Ok(next_48_bits(process) >> 17)
}

pub fn mrand48(process: &mut Process) -> Result<i64> {
    Ok(((next_48_bits(process) >> 16) as i32).into())
}
