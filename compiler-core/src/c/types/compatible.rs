//! When two types may stand for the same thing, and the type that has what both know (C17 6.2.7).

use super::{Length, SignatureData, Type, TypeKind, Types};

impl Types {
    pub fn are_compatible(&self, left: Type, right: Type) -> bool {
        if left == right || left.is_invalid() || right.is_invalid() {
            return true;
        }
        if left.qualifiers() != right.qualifiers() {
            return false;
        }
        match (self.kind(left), self.kind(right)) {
            (TypeKind::Pointer(left), TypeKind::Pointer(right)) => self.are_compatible(left, right),
            (TypeKind::Array(_, Length::Fixed(left)), TypeKind::Array(_, Length::Fixed(right)))
                if left != right =>
            {
                false
            }
            (TypeKind::Array(left, _), TypeKind::Array(right, _)) => {
                self.are_compatible(left, right)
            }
            (TypeKind::Function(left), TypeKind::Function(right)) => {
                self.signatures_agree(&self.signatures[left], &self.signatures[right])
            }
            (TypeKind::Enum(left), TypeKind::Enum(right)) => left == right,
            _ => self.underlying(left) == self.underlying(right),
        }
    }

    fn signatures_agree(&self, left: &SignatureData, right: &SignatureData) -> bool {
        // A call made without a prototype must pass what the prototype expects.
        let suits_plain_calls = |signature: &SignatureData| {
            let survives = |&ty: &Type| self.promoted_argument(ty) == self.underlying(ty);
            !signature.is_variadic && signature.parameters.iter().all(survives)
        };
        self.are_compatible(left.result, right.result)
            && if left.has_prototype && right.has_prototype {
                let mut pairs = left.parameters.iter().zip(&right.parameters);
                (left.is_variadic, left.parameters.len())
                    == (right.is_variadic, right.parameters.len())
                    && pairs.all(|(&left, &right)| self.are_compatible(left, right))
            } else {
                suits_plain_calls(left) && suits_plain_calls(right)
            }
    }

    /// The composite of two compatible types, with the qualifiers of the first.
    pub fn composite(&mut self, left: Type, right: Type) -> Type {
        let composite = match (self.kind(left), self.kind(right)) {
            _ if left == right => return left,
            (TypeKind::Pointer(left), TypeKind::Pointer(right)) => {
                let target = self.composite(left, right);
                self.pointer_to(target)
            }
            (TypeKind::Array(left, length), TypeKind::Array(right, other_length)) => {
                let element = self.composite(left, right);
                let prefers_other =
                    length == Length::Unknown || matches!(other_length, Length::Fixed(_));
                self.array_of(element, if prefers_other { other_length } else { length })
            }
            (TypeKind::Function(left), TypeKind::Function(right)) => {
                let (mut merged, mut other) =
                    (self.signatures[left].clone(), self.signatures[right].clone());
                if !merged.has_prototype {
                    std::mem::swap(&mut merged, &mut other);
                }
                merged.result = self.composite(merged.result, other.result);
                for (parameter, &other) in merged.parameters.iter_mut().zip(&other.parameters) {
                    *parameter = self.composite(*parameter, other);
                }
                self.function(merged)
            }
            _ => return left,
        };
        self.qualify(composite, left.qualifiers())
    }
}
