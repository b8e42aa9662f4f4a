//! `struct tm`: to and from seconds, and as text. Local time is UTC.
//!
//! The fields may hold any value, which is why this is arithmetic on them and not a date type.

use super::call::Result;
use super::conversion::Format;
use super::data::{BROKEN_DOWN_TIME, TIME_TEXT, TIME_ZONE_NAME};
use super::errno::Errno;
use super::guest::NULL;
use crate::runtime::Process;

#[derive(Clone, Copy)]
struct Date {
    second: i64,
    minute: i64,
    hour: i64,
    day: i64,
    /// From 0, as are `weekday`, which starts on Sunday, and `day_of_year`.
    month: i64,
    year: i64,
    weekday: i64,
    day_of_year: i64,
}

const SECONDS_PER_DAY: i64 = 86_400;
const BASE_YEAR: i64 = 1900;
/// The offsets of `tm_isdst`, and of `tm_zone`, the last field.
const SUMMER_TIME_OFFSET: u64 = 32;
const ZONE_OFFSET: u64 = 48;

const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];

/// Days from the start of 1970 to the start of a month.
fn days_before(year: i64, month: i64) -> i64 {
    // A year that starts in March has its leap day last.
    let months = 12 * year + month - 2;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - 719_468
}

impl Date {
    fn at(seconds: i64) -> Date {
        let (days, time) =
            (seconds.div_euclid(SECONDS_PER_DAY), seconds.rem_euclid(SECONDS_PER_DAY));
        // 400 years have 146,097 days, so this guess is at most a year too late.
        let guess = 1970 + (days * 400).div_euclid(146_097) + 1;
        let year = (guess - 2..=guess).rfind(|&year| days_before(year, 0) <= days).unwrap_or(guess);
        let month = (0..12).rfind(|&month| days_before(year, month) <= days).unwrap_or(0);
        Date {
            second: time % 60,
            minute: time / 60 % 60,
            hour: time / 3600,
            day: days - days_before(year, month) + 1,
            month,
            year,
            weekday: (days + 4).rem_euclid(7),
            day_of_year: days - days_before(year, 0),
        }
    }

    fn seconds(self) -> i64 {
        let days = days_before(self.year, self.month) + self.day - 1;
        days * SECONDS_PER_DAY + self.hour * 3600 + self.minute * 60 + self.second
    }

    fn read(process: &Process, address: u64) -> Result<Date> {
        let bytes: [u8; 32] = process.memory.load(address)?;
        let [second, minute, hour, day, month, year, weekday, day_of_year] =
            std::array::from_fn(|index| i32::from_le_bytes(bytes.as_chunks().0[index]).into());
        Ok(Date { second, minute, hour, day, month, year: year + BASE_YEAR, weekday, day_of_year })
    }

    /// Returns `address`, or null if the year does not fit.
    fn write(self, process: &mut Process, address: u64, zone: Zone) -> Result<u64> {
        let Date { second, minute, hour, day, month, year, weekday, day_of_year } = self;
        if i32::try_from(year - BASE_YEAR).is_err() {
            return process.fail(Errno::Overflow, NULL);
        }
        let fields = [second, minute, hour, day, month, year - BASE_YEAR, weekday, day_of_year];
        process.write(TIME_ZONE_NAME, b"GMT\0UTC\0")?;
        process.fill(address, ZONE_OFFSET, 0)?;
        process.write(address, fields.map(|field| (field as i32).to_le_bytes()).as_flattened())?;
        process.memory.store_u64(address + ZONE_OFFSET, TIME_ZONE_NAME + zone as u64)?;
        Ok(address)
    }

    /// The ISO 8601 year and week, which are those of the week's Thursday.
    fn iso_week(self) -> (i64, i64) {
        let thursday = days_before(self.year, 0) + self.day_of_year - (self.weekday + 6) % 7 + 3;
        let thursday = Date::at(thursday * SECONDS_PER_DAY);
        (thursday.year, thursday.day_of_year / 7 + 1)
    }

    fn format(self, format: &[u8], zone: &[u8]) -> Vec<u8> {
        let (mut format, mut text) = (Format(format), Vec::new());
        loop {
            text.extend(format.take_while(|byte| byte != b'%'));
            let start = format.0;
            if !format.accept(b'%') {
                return text;
            }
            let flags = format.take_while(|byte| b"-_0^".contains(&byte));
            format.next_if(|byte| matches!(byte, b'E' | b'O'));
            let field = format.next().and_then(|letter| self.field(letter, flags, zone));
            let field = field.unwrap_or_else(|| start[..start.len() - format.0.len()].to_vec());
            text.extend(if flags.contains(&b'^') { field.to_ascii_uppercase() } else { field });
        }
    }

    fn field(self, letter: u8, flags: &[u8], zone: &[u8]) -> Option<Vec<u8>> {
        let Date { second, minute, hour, day, month, year, weekday, day_of_year } = self;
        let number = |value: i64, width: usize, padding: u8| {
            let chosen = flags.iter().copied().rfind(|&flag| flag != b'^');
            match chosen.unwrap_or(padding) {
                b'0' => format!("{value:0width$}").into_bytes(),
                b'_' => format!("{value:width$}").into_bytes(),
                _ => value.to_string().into_bytes(),
            }
        };
        let name = |names: &[&str], index: i64, length: usize| {
            let name = usize::try_from(index).ok().and_then(|index| names.get(index));
            name.unwrap_or(&"?").bytes().take(length).collect()
        };
        let clock_hour = (hour + 11) % 12 + 1;
        Some(match letter {
            b'a' => name(&WEEKDAYS, weekday, 3),
            b'A' => name(&WEEKDAYS, weekday, usize::MAX),
            b'b' | b'h' => name(&MONTHS, month, 3),
            b'B' => name(&MONTHS, month, usize::MAX),
            b'p' => name(&["AM", "PM"], (hour >= 12).into(), 2),
            b'P' => name(&["am", "pm"], (hour >= 12).into(), 2),
            b'C' => number(year.div_euclid(100), 1, b'0'),
            b'd' => number(day, 2, b'0'),
            b'e' => number(day, 2, b'_'),
            b'g' => number(self.iso_week().0.rem_euclid(100), 2, b'0'),
            b'G' => number(self.iso_week().0, 1, b'0'),
            b'H' => number(hour, 2, b'0'),
            b'I' => number(clock_hour, 2, b'0'),
            b'j' => number(day_of_year + 1, 3, b'0'),
            b'k' => number(hour, 2, b'_'),
            b'l' => number(clock_hour, 2, b'_'),
            b'm' => number(month + 1, 2, b'0'),
            b'M' => number(minute, 2, b'0'),
            b's' => number(self.seconds(), 1, b'0'),
            b'S' => number(second, 2, b'0'),
            b'u' => number((weekday + 6) % 7 + 1, 1, b'0'),
            b'U' => number((day_of_year + 7 - weekday) / 7, 2, b'0'),
            b'V' => number(self.iso_week().1, 2, b'0'),
            b'w' => number(weekday, 1, b'0'),
            b'W' => number((day_of_year + 7 - (weekday + 6) % 7) / 7, 2, b'0'),
            b'y' => number(year.rem_euclid(100), 2, b'0'),
            b'Y' => number(year, 1, b'0'),
            b'c' => self.format(b"%a %b %e %T %Y", zone),
            b'D' | b'x' => self.format(b"%m/%d/%y", zone),
            b'F' => self.format(b"%Y-%m-%d", zone),
            b'r' => self.format(b"%I:%M:%S %p", zone),
            b'R' => self.format(b"%H:%M", zone),
            b'T' | b'X' => self.format(b"%H:%M:%S", zone),
            b'z' => b"+0000".into(),
            b'Z' => zone.into(),
            b'n' => b"\n".into(),
            b't' => b"\t".into(),
            b'%' => b"%".into(),
            _ => return None,
        })
    }
}

/// They differ in name alone. Each has the offset of its name.
#[derive(Clone, Copy)]
pub enum Zone {
    Universal = 0,
    Local = 4,
}

pub fn break_down_into(zone: Zone) -> impl Fn(&mut Process, u64, u64) -> Result<u64> {
    move |process, time, result| {
        Date::at(process.memory.load_u64(time)?.cast_signed()).write(process, result, zone)
    }
}

pub fn break_down(zone: Zone) -> impl Fn(&mut Process, u64) -> Result<u64> {
    move |process, time| break_down_into(zone)(process, time, BROKEN_DOWN_TIME)
}

pub fn make_time(zone: Zone) -> impl Fn(&mut Process, u64) -> Result<i64> {
    move |process, date| {
        let mut seconds = Date::read(process, date)?.seconds();
        // UTC has no summer time, so glibc takes a time that claims it to be an hour ahead.
        if let Zone::Local = zone
            && i32::from_le_bytes(process.memory.load(date + SUMMER_TIME_OFFSET)?) > 0
        {
            seconds -= 3600;
        }
        Ok(if Date::at(seconds).write(process, date, zone)? == NULL { -1 } else { seconds })
    }
}

pub fn asctime(process: &mut Process, date: u64) -> Result<u64> {
    if date == NULL {
        return process.fail(Errno::InvalidArgument, NULL);
    }
    let text = Date::read(process, date)?.format(b"%c\n", b"");
    process.write_string(TIME_TEXT, &text)
}

pub fn ctime(process: &mut Process, time: u64) -> Result<u64> {
    let date = break_down(Zone::Local)(process, time)?;
    asctime(process, date)
}

pub fn strftime(
    process: &mut Process,
    buffer: u64,
    room: u64,
    format: u64,
    date: u64,
) -> Result<u64> {
    // A program that fills in the fields by hand need not have set the zone.
    let zone = process.memory.load_u64(date.wrapping_add(ZONE_OFFSET))?;
    let zone = process.string(zone).unwrap_or(b"UTC");
    let text = Date::read(process, date)?.format(process.string(format)?, zone);
    let length = text.len() as u64;
    if length < room { process.write_string(buffer, &text).map(|_| length) } else { Ok(0) }
}
