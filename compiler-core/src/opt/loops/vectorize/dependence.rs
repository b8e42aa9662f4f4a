//! Whether memory lets rounds run side by side. A vector loop does the first access for a whole
//! batch of rounds before it does the second for any. That is wrong just if the second, in one
//! round, touches what the first does in a later round of the batch, and one of them writes.

use super::{Obstacle, Scalars};
use crate::analysis::{Aliases, Location};
use crate::ir::{BinaryOp, Condition, Inst, Op, Type, Value};
use crate::opt::editor::Editor;
use crate::opt::loops::ahead::SimpleLoop;
use crate::opt::loops::count::as_integer;

const MAX_CHECKS: usize = 8;

/// Two accesses, in their order, whose distance is known only at run time.
pub struct Check {
    addresses: [Value; 2],
    sizes: [i64; 2],
}

pub fn find_checks(
    editor: &Editor,
    aliases: &Aliases,
    old: SimpleLoop,
    lanes: u8,
) -> Result<Vec<Check>, Obstacle> {
    let locate = |inst| {
        Some((inst, aliases.read_by(editor, inst).or_else(|| aliases.written_by(editor, inst))?))
    };
    let accesses: Vec<(Inst, Location)> = old.code(editor).into_iter().filter_map(locate).collect();
    let mut checks: Vec<Check> = Vec::new();
    for (index, &(later, second)) in accesses.iter().enumerate() {
        for &(earlier, first) in &accesses[..index] {
            let writes = editor[earlier].op == Op::Store || editor[later].op == Op::Store;
            if first.anchor == second.anchor && first.size == second.size {
                let batch = first.size as i64 * i64::from(lanes);
                if writes && (1..batch).contains(&second.offset.wrapping_sub(first.offset)) {
                    return Err(Obstacle::Dependence(earlier, later));
                }
            } else if writes && aliases.may_share_object(&first.across_stores(), &second) {
                let addresses = [earlier, later].map(|inst| editor.operand(inst, 0));
                if checks.iter().all(|check| check.addresses != addresses) {
                    checks
                        .push(Check { addresses, sizes: [first.size as i64, second.size as i64] });
                }
            }
        }
    }
    match checks.len() > MAX_CHECKS {
        true => Err(Obstacle::Because(
            "too many of its arrays might overlap to check them all at run time",
        )),
        false => Ok(checks),
    }
}

impl Check {
    /// Gives 1 if the vector loop is safe for these two.
    pub(super) fn emit(
        &self,
        editor: &mut Editor,
        first_round: &mut Scalars,
        rounds: Value,
        lanes: u8,
    ) -> Value {
        let place = first_round.place;
        let [first, second] = self.addresses.map(|address| {
            let start = first_round.get(editor, address);
            as_integer(editor, place, start)
        });
        // Unsigned, so that a distance in the harmless direction counts as huge.
        let is_beyond = |editor: &mut Editor, from, to, slack, least| {
            let distance = editor.insert_binary(place, BinaryOp::Sub, to, from);
            let distance = editor.insert_offset(place, distance, slack);
            editor.insert(place, Op::Compare(Condition::UGe), Type::I32, &[distance, least])
        };
        if self.sizes[0] == self.sizes[1] {
            let batch = editor.constant(Type::I64, self.sizes[0] * i64::from(lanes) - 1);
            return is_beyond(editor, first, second, -1, batch);
        }
        // They move at different speeds, so their whole ranges must be apart.
        let lengths =
            self.sizes.map(|size| editor.insert_with_constant(place, BinaryOp::Mul, rounds, size));
        let (one, other) = (
            is_beyond(editor, first, second, 0, lengths[0]),
            is_beyond(editor, second, first, 0, lengths[1]),
        );
        editor.insert_binary(place, BinaryOp::And, one, other)
    }
}
