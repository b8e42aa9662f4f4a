//! How names are written in the text form, for the printer and the parser alike.

/// Words that can stand where an operand does.
const KEYWORDS: &str = "\
    abs allocate bitcast bswap call clz copy.memory ctz fconv first.lane ftoi goto high.half if \
    ifFalse itof join.halves load low.half neg not phi restore.stack return save.stack select \
    series sext slot splat sqrt start.varargs store switch trunc undefined unreachable variable \
    zero.memory zext";

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

/// The 3 of `t3`.
pub fn temporary_number(name: &str) -> Option<u32> {
    number_after("t", name)
}

/// The 3 of `L3`.
pub fn label_number(name: &str) -> Option<u32> {
    number_after("L", name)
}

fn number_after(prefix: &str, name: &str) -> Option<u32> {
    suffix_number(name.strip_prefix(prefix)?)
}

/// A number as toyc writes it in a name, small enough to count on from.
pub fn suffix_number(digits: &str) -> Option<u32> {
    let is_canonical = digits == "0" || digits.starts_with(|first| matches!(first, '1'..='9'));
    digits.parse().ok().filter(|&number| is_canonical && number < 1 << 30)
}

/// Whether a name may hold the character without backquotes around it.
pub fn is_plain(character: char) -> bool {
    matches!(character, '$' | '.') || unicode_ident::is_xid_continue(character)
}

/// Whether a variable's name would not be read back as it is: `a[0]`, or `a.0`, where the number
/// is no version.
pub fn needs_quotes(name: &str) -> bool {
    let starts_badly = |part: &str| part.chars().next().is_none_or(|first| first.is_ascii_digit());
    !name.chars().all(is_plain) || name.split('.').any(starts_badly)
}
