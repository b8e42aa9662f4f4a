//! The warning for `i = i++` and `f(i++, i)`: a variable that is changed in one operand and used in
//! another, where C puts the two in no order (C17 6.5p2).
//!
//! Few expressions change a variable in passing, and those are short. So the checker only lists
//! the changes, and where an operator has one in an operand, it searches the others' tokens.

use super::Checker;
use crate::c::name::Name;
use crate::c::token::{Extent, TokenKind};
use crate::c::tree::{Expression, ExpressionKind as Kind};

/// In tokens. Longer expressions are not searched, which keeps a long chain linear.
const LONGEST_SEARCHED: u32 = 100;

impl Checker<'_> {
    /// For an assignment, `+=` or `++`, whose value has been read.
    pub(super) fn note_change(&mut self, target: Expression, value: Expression) {
        let extent = self.extent(target);
        if !matches!(self.program[target].kind, Kind::Local(_) | Kind::Global(_)) {
            return self.warn_if_unordered(&[target, value]);
        }
        // A call, a comma or a condition in the value may put its changes first: `i = f(i++)`.
        use TokenKind::{AndAnd, Comma, LeftParen, OrOr, Question};
        if self.changes.last() > Some(&extent.last)
            && self.lacks(self.extent(value), &[AndAnd, Comma, LeftParen, OrOr, Question])
        {
            self.warn_if_unordered(&[target, value]);
        }
        let is_name = |&at: &u32| self.tokens[at].kind == TokenKind::Identifier;
        self.changes.extend((extent.first..=extent.last).find(is_name));
    }

    /// The operands are in the order of the text, and are evaluated in none.
    pub(super) fn warn_if_unordered(&mut self, operands: &[Expression]) {
        let [first, .., last] = *operands else { return };
        let whole = self.extent(first).to(self.extent(last));
        let changes = self.changes.iter().rev().take_while(|&&change| change >= whole.first);
        // Blocks declare names of their own, and the rest do not evaluate all that they hold.
        use TokenKind::{Alignof, ChooseExpression, Generic, LeftBrace, Sizeof, Typeof};
        if changes.clone().next().is_none()
            || !self.lacks(whole, &[LeftBrace, Sizeof, Alignof, Typeof, Generic, ChooseExpression])
        {
            return;
        }
        let clash = changes.copied().find(|&change| {
            let others = operands.iter().map(|&operand| self.extent(operand));
            let mut others = others.filter(|it| !(it.first..=it.last).contains(&change));
            others.any(|other| self.mentions(other, self.tokens[change].text))
        });
        if let Some(change) = clash {
            let name = self.tokens.spelling(change);
            let message = format!(
                "`{name}` is both changed and used here, and C does not say in which order"
            );
            let help = "the result is undefined; change it in a statement of its own";
            self.report(self.tokens.warning(whole, message).with_help(help));
            self.changes.clear();
        }
    }

    /// Whether some tokens are few enough to search, and none is of these kinds.
    fn lacks(&self, extent: Extent, kinds: &[TokenKind]) -> bool {
        extent.last - extent.first < LONGEST_SEARCHED
            && (extent.first..=extent.last).all(|at| !kinds.contains(&self.tokens[at].kind))
    }

    /// A member or a tag of that name does not count, nor does the variable's address.
    fn mentions(&self, extent: Extent, name: Name) -> bool {
        use TokenKind::{Ampersand, Arrow, Dot, Enum, Struct, Union};
        (extent.first..=extent.last).any(|at| {
            let before = self.tokens[at.saturating_sub(1)].kind;
            let is_address = before == Ampersand && at > extent.first;
            self.tokens[at].text == name
                && !is_address
                && !matches!(before, Dot | Arrow | Struct | Union | Enum)
        })
    }
}
