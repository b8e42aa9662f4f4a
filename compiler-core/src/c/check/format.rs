//! Checks the arguments of `printf`, `scanf` and their kin against a literal format. It warns only
//! where the output would be wrong: `%d` for an `unsigned`, or `%ld` for a `long long`, passes.

use super::Checker;
use crate::c::token::Extent;
use crate::c::tree::Expression;
use crate::c::types::{Type, TypeKind};

/// Each family's functions, with the number of arguments up to and including the format.
const PRINTING: &[(&str, usize)] =
    &[("printf", 1), ("fprintf", 2), ("sprintf", 2), ("dprintf", 2), ("snprintf", 3)];
const SCANNING: &[(&str, usize)] = &[("scanf", 1), ("fscanf", 2), ("sscanf", 2)];

/// What a conversion takes from the arguments.
#[derive(Clone, Copy)]
enum Operand {
    Value(Type),
    PointerTo(Type),
}

/// One `%...` of a format.
struct Conversion<'a> {
    text: &'a str,
    /// How many `int` arguments give its width and precision.
    stars: usize,
    /// An error for a letter that means nothing.
    operand: Result<Option<Operand>, ()>,
}

impl Checker<'_> {
    pub(super) fn check_format(&mut self, function: &str, fixed: usize, arguments: &[Expression]) {
        let is_scanning = SCANNING.contains(&(function, fixed));
        if !is_scanning && !PRINTING.contains(&(function, fixed)) {
            return;
        }
        let (literal, mut arguments) = (arguments[fixed - 1], arguments[fixed..].iter().copied());
        let Some(bytes) = self.program.string_bytes(literal) else { return };
        let format =
            String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
                .into_owned();
        let mut rest = format.as_str();
        while let Some(start) = rest.find('%') {
            let conversion = parse_conversion(&rest[start..], is_scanning);
            let text = conversion.text;
            rest = &rest[start + text.len()..];
            let place = self.extent(literal);
            let Ok(operand) = conversion.operand else {
                // `%1$d` picks its argument, which is beyond this check.
                if !text.ends_with('$') {
                    let warning = self
                        .tokens
                        .warning(place, format!("`{}` is not a conversion", text.escape_debug()));
                    self.report(warning.with_help("write `%%` for a percent sign"));
                }
                return;
            };
            for operand in
                std::iter::repeat_n(Operand::Value(Type::INT), conversion.stars).chain(operand)
            {
                let Some(argument) = arguments.next() else {
                    return self.warn(place, format!("there is no argument for `{text}`"));
                };
                self.check_operand(text, operand, argument, is_scanning);
            }
        }
        if let Some(extra) =
            arguments.next().filter(|&extra| !self.tokens.is_from_macro(self.extent(extra)))
        {
            self.warn(self.extent(extra), "the format has no conversion for this argument");
        }
    }

    fn check_operand(
        &mut self,
        conversion: &str,
        operand: Operand,
        argument: Expression,
        is_scanning: bool,
    ) {
        let value = self.value_type(argument);
        let types = self.types();
        let are_same_kind = |wanted: Type, given: Type| {
            types.size(wanted) == types.size(given)
                && types.is_integer(wanted) == types.is_integer(given)
                && types.is_scalar(given)
        };
        let (suits, wanted) = match (operand, types.pointee(value)) {
            _ if value.is_invalid() => return,
            (Operand::Value(ty), _) => {
                let passed =
                    if value == Type::FLOAT { Type::DOUBLE } else { self.promoted_type(argument) };
                (types.is_arithmetic(value) && are_same_kind(ty, passed), ty)
            }
            (Operand::PointerTo(ty), target) => {
                // `&buffer` is the same address as `buffer`.
                let suits = |target: Type| {
                    ty.is_void()
                        || target.is_void()
                        || are_same_kind(ty, types.innermost_element(target))
                };
                (target.is_some_and(suits), self.program.types.pointer_to(ty))
            }
        };
        if !suits {
            self.warn_about_operand(conversion, wanted, value, argument, is_scanning);
        }
    }

    #[cold]
    fn warn_about_operand(
        &mut self,
        conversion: &str,
        wanted: Type,
        given: Type,
        argument: Expression,
        is_scanning: bool,
    ) {
        let extent: Extent = self.extent(argument);
        let message =
            format!("`{conversion}` takes {}, but this is {}", self.show(wanted), self.show(given));
        let mut warning = self.tokens.warning(extent, message);
        let target = self.types().pointee(given);
        warning.help = if is_scanning && target.is_none() && self.program[argument].is_lvalue {
            Some("`scanf` needs the address of the variable: put `&` before it".to_owned())
        } else {
            let fitting = match target {
                Some(target) if target.unqualified() == Type::CHAR => Some("%s"),
                Some(target) if is_scanning => {
                    conversion_for(self.types().underlying(target), true)
                }
                Some(_) => Some("%p"),
                None if is_scanning => None,
                None => conversion_for(self.types().underlying(given), false),
            };
            fitting.map(|fitting| format!("use `{fitting}`"))
        };
        self.report(warning);
    }

    /// The type that [`Self::value`] would give.
    fn value_type(&mut self, expression: Expression) -> Type {
        let ty = self.ty(expression);
        match self.types().kind(ty) {
            TypeKind::Array(element, _) => self.program.types.pointer_to(element),
            TypeKind::Function(_) => self.program.types.pointer_to(ty),
            _ => ty.unqualified(),
        }
    }
}

/// Reads the conversion at the start of `format`.
fn parse_conversion(format: &str, is_scanning: bool) -> Conversion<'_> {
    let modifiers = format[1..]
        .trim_start_matches(|flag: char| flag.is_ascii_digit() || "-+ #'.*".contains(flag));
    let stars = format[..format.len() - modifiers.len()].matches('*').count();
    let letters = modifiers.trim_start_matches(['h', 'l', 'L', 'j', 'z', 't', 'q']);
    let length = &modifiers[..modifiers.len() - letters.len()];
    let integer = match length {
        "" => Type::INT,
        "h" => Type::SHORT,
        "hh" => Type::SIGNED_CHAR,
        "ll" => Type::LONG_LONG,
        _ => Type::LONG,
    };
    let float = match length {
        "L" => Type::LONG_DOUBLE,
        "" if is_scanning => Type::FLOAT,
        _ => Type::DOUBLE,
    };
    let character = if length == "l" { Type::INT } else { Type::CHAR };
    let number = |ty: Type| match ty {
        _ if is_scanning => Operand::PointerTo(ty),
        _ if ty.in_ir().bytes() < 4 => Operand::Value(Type::INT),
        _ => Operand::Value(ty),
    };

    let mut after = letters.chars();
    let operand = match after.next() {
        Some('%') => Ok(None),
        Some('m') if !is_scanning => Ok(None),
        Some('d' | 'i') => Ok(Some(number(integer))),
        Some('u' | 'o' | 'x' | 'X' | 'b') => Ok(Some(number(integer.to_unsigned()))),
        Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A') => Ok(Some(number(float))),
        Some('c') => Ok(Some(number(character))),
        Some('s') => Ok(Some(Operand::PointerTo(character))),
        Some('p') => Ok(Some(Operand::PointerTo(Type::VOID))),
        Some('n') => Ok(Some(Operand::PointerTo(integer))),
        Some('[') if is_scanning => {
            // The first member of the set may be `]`.
            after = after.as_str().strip_prefix('^').unwrap_or(after.as_str()).chars();
            after.next();
            after
                .find(|&member| member == ']')
                .map(|_| Some(Operand::PointerTo(character)))
                .ok_or(())
        }
        _ => Err(()),
    };
    let text = &format[..format.len() - after.as_str().len()];
    match is_scanning && stars > 0 {
        true => Conversion { text, stars: 0, operand: operand.map(|_| None) },
        false => Conversion { text, stars, operand },
    }
}

fn conversion_for(ty: Type, is_scanning: bool) -> Option<&'static str> {
    Some(match ty {
        Type::CHAR => "%c",
        Type::SIGNED_CHAR => "%hhd",
        Type::UNSIGNED_CHAR => "%hhu",
        Type::SHORT => "%hd",
        Type::UNSIGNED_SHORT => "%hu",
        Type::INT => "%d",
        Type::UNSIGNED => "%u",
        Type::LONG => "%ld",
        Type::UNSIGNED_LONG => "%lu",
        Type::LONG_LONG => "%lld",
        Type::UNSIGNED_LONG_LONG => "%llu",
        Type::DOUBLE if is_scanning => "%lf",
        Type::FLOAT | Type::DOUBLE => "%f",
        _ => return None,
    })
}
