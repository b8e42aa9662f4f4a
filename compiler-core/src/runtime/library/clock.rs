//! The guest's clock. It starts at the time that the host hands in, and an instruction takes one
//! nanosecond. Sleeping moves it on without waiting. So a replay sees the same times.

use std::time::Duration;

use super::call::Result;
use super::errno::Errno;
use crate::runtime::Process;

#[derive(Clone)]
pub struct Clock {
    start: Duration,
    slept: Duration,
    pub executed: u64,
}

impl Clock {
    pub fn new(start: Duration) -> Clock {
        Clock { start, slept: Duration::ZERO, executed: 0 }
    }

    fn processor_time(&self) -> Duration {
        Duration::from_nanos(self.executed)
    }

    fn now(&self) -> Duration {
        self.start.saturating_add(self.slept).saturating_add(self.processor_time())
    }

    fn sleep(&mut self, duration: Duration) -> i32 {
        self.slept = self.slept.saturating_add(duration);
        0
    }
}

/// Writes a `timespec` or a `timeval`.
fn write_time(process: &mut Process, target: u64, seconds: u64, fraction: u32) -> Result<i32> {
    let fields = [seconds, fraction.into()].map(u64::to_le_bytes);
    process.write_unless_null(target, fields.as_flattened()).map(|()| 0)
}

pub fn time(process: &mut Process, result: u64) -> Result<u64> {
    let seconds = process.library.clock.now().as_secs();
    process.write_unless_null(result, &seconds.to_le_bytes()).map(|()| seconds)
}

pub fn clock(process: &mut Process) -> Result<u64> {
    Ok(process.library.clock.processor_time().as_micros() as u64)
}

pub fn difftime(_: &mut Process, later: i64, earlier: i64) -> Result<f64> {
    Ok((i128::from(later) - i128::from(earlier)) as f64)
}

pub fn clock_gettime(process: &mut Process, clock: i32, result: u64) -> Result<i32> {
    let time = match clock {
        // The process's and the thread's processor time.
        2 | 3 => process.library.clock.processor_time(),
        0..=7 => process.library.clock.now(),
        _ => return process.fail(Errno::InvalidArgument, -1),
    };
    write_time(process, result, time.as_secs(), time.subsec_nanos())
}

pub fn clock_getres(process: &mut Process, _: i32, result: u64) -> Result<i32> {
    write_time(process, result, 0, 1)
}

pub fn timespec_get(process: &mut Process, result: u64, base: i32) -> Result<i32> {
    const TIME_UTC: i32 = 1;
    if base == TIME_UTC { clock_gettime(process, 0, result).map(|_| base) } else { Ok(0) }
}

pub fn gettimeofday(process: &mut Process, result: u64, zone: u64) -> Result<i32> {
    let now = process.library.clock.now();
    process.write_unless_null(zone, &[0; 8])?;
    write_time(process, result, now.as_secs(), now.subsec_micros())
}

pub fn sleep(process: &mut Process, seconds: i32) -> Result<i32> {
    Ok(process.library.clock.sleep(Duration::from_secs(seconds.cast_unsigned().into())))
}

pub fn usleep(process: &mut Process, microseconds: i32) -> Result<i32> {
    Ok(process.library.clock.sleep(Duration::from_micros(microseconds.cast_unsigned().into())))
}

pub fn nanosleep(process: &mut Process, duration: u64) -> Result<i32> {
    let (seconds, nanoseconds) =
        (process.memory.load_u64(duration)?, process.memory.load_u64(duration + 8)?);
    if seconds.cast_signed() < 0 || nanoseconds >= 1_000_000_000 {
        return process.fail(Errno::InvalidArgument, -1);
    }
    Ok(process.library.clock.sleep(Duration::new(seconds, nanoseconds as u32)))
}
