//! What the code calls besides the program's own functions: LLVM's intrinsics, and the checks that
//! make a bad division fault. Their names have a `-`, which none of the program's can have.

use std::collections::BTreeSet;

use crate::ir::{Listing, Type, list};

#[derive(Default)]
pub struct Helpers {
    declarations: BTreeSet<String>,
    /// By type, and whether the division is signed.
    checks: BTreeSet<(Type, bool)>,
}

impl Helpers {
    /// The text of a call to an intrinsic. Each argument is a type and a value.
    pub fn intrinsic(&mut self, result: &str, name: &str, arguments: &[(&str, &str)]) -> String {
        let types = list(arguments.iter().map(|argument| argument.0));
        self.declarations.insert(format!("declare {result} @llvm.{name}({types})"));
        let arguments = list(arguments.iter().map(|(ty, value)| format!("{ty} {value}")));
        format!("call {result} @llvm.{name}({arguments})")
    }

    /// The name of a function of dividend and divisor that returns only if they can be divided.
    pub fn division_check(&mut self, ty: Type, is_signed: bool) -> String {
        self.checks.insert((ty, is_signed));
        check_name(ty, is_signed)
    }

    pub fn write(&self, listing: &mut Listing) {
        self.declarations.iter().for_each(|declaration| listing.line(declaration, None));
        for &(ty, is_signed) in &self.checks {
            listing.start_section(None);
            check(ty, is_signed).lines().for_each(|line| listing.line(line, None));
        }
    }
}

fn check_name(ty: Type, is_signed: bool) -> String {
    format!("@check-{}.{}", if is_signed { "sdiv" } else { "udiv" }, ty.name())
}

fn check(ty: Type, is_signed: bool) -> String {
    let (name, least, ty) = (check_name(ty, is_signed), ty.least(), ty.name());
    let test = match is_signed {
        false => format!("%is_bad = icmp eq {ty} %divisor, 0"),
        true => format!(
            "%by_zero = icmp eq {ty} %divisor, 0
  %by_minus_one = icmp eq {ty} %divisor, -1
  %is_least = icmp eq {ty} %dividend, {least}
  %overflows = and i1 %is_least, %by_minus_one
  %is_bad = or i1 %by_zero, %overflows"
        ),
    };
    format!(
        r#"; LLVM may assume that no division goes wrong, so one that would is made where it cannot see.
define private void {name}({ty} %dividend, {ty} %divisor) #0 {{
  {test}
  br i1 %is_bad, label %fault, label %fine
fault:
  call void asm sideeffect "divq $1", "{{ax}},r,~{{dx}},~{{memory}}"({ty} %dividend, i64 0)
  unreachable
fine:
  ret void
}}"#
    )
}
