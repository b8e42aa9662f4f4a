//! Running one function on arguments that the user types, as in `sum([1, 2, 3], 3)`.
//!
//! The function's prototype says how each argument is laid out. Without one, as for assembly, the
//! arguments speak for themselves. Strings and arrays go on the heap, and are read back afterwards.

mod literal;
mod outcome;

pub use outcome::CallOutcome;

use self::literal::Literal;
use crate::abi::prototype::{Kind, Prototype};
use crate::runtime::{Argument, Block, Invocation};
use crate::source::closest_name;

#[derive(Clone, Debug)]
pub struct Call {
    invocation: Invocation,
    /// One for each argument.
    parameters: Vec<(String, Kind)>,
    /// None if there is no prototype.
    result: Option<Kind>,
}

/// The strings and arrays of one call may take this much.
const MOST_BYTES: u64 = 16 << 20;

impl Call {
    /// With no `prototypes` at all, any name is taken. The error is a message for the user.
    pub fn new(text: &str, prototypes: &[Prototype]) -> Result<Call, String> {
        let (name, literals) = literal::parse_call(text)?;
        let prototype = prototypes.iter().find(|prototype| prototype.name == name);
        match prototype {
            Some(prototype) => check(prototype, literals.len())?,
            None if prototypes.is_empty() => {}
            None => {
                let similar = closest_name(name, prototypes.iter().map(|it| it.name.as_str()));
                let hint = similar.map_or(String::new(), |it| format!("; did you mean `{it}`?"));
                return Err(format!("the program defines no function `{name}`{hint}"));
            }
        }
        let mut layout = Layout { blocks: Vec::new(), room: MOST_BYTES };
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (index, literal) in literals.iter().enumerate() {
            let declared = prototype.and_then(|prototype| prototype.parameters.get(index));
            let kind = match declared {
                Some((_, kind)) if *kind != Kind::Pointer(Kind::Void.into()) => kind.clone(),
                _ => literal.natural_kind(),
            };
            let name = declared.map(|(name, _)| name.clone()).filter(|name| !name.is_empty());
            let name = name.unwrap_or_else(|| format!("argument {}", index + 1));
            let argument = layout.value(&kind, literal);
            arguments.push(argument.map_err(|problem| format!("`{name}` {problem}"))?);
            parameters.push((name, kind));
        }
        let function = prototype.map_or(name, |prototype| &prototype.symbol).to_owned();
        Ok(Call {
            invocation: Invocation { function, arguments, blocks: layout.blocks },
            parameters,
            result: prototype.map(|prototype| prototype.result.clone()),
        })
    }

    /// A call that fits the prototype, for the user to start from. None if none can be typed.
    pub fn sample(prototype: &Prototype) -> Option<String> {
        let arguments: Vec<_> = prototype.parameters.iter().map(|(_, kind)| sample(kind)).collect();
        check(prototype, arguments.len()).ok()?;
        Some(format!("{}({})", prototype.name, arguments.join(", ")))
    }

    /// The function's symbol.
    pub fn function(&self) -> &str {
        &self.invocation.function
    }

    pub fn invocation(&self) -> Invocation {
        self.invocation.clone()
    }
}

fn check(prototype: &Prototype, given: usize) -> Result<(), String> {
    let Prototype { name, parameters, is_variadic, result, .. } = prototype;
    for kind in parameters.iter().map(|(_, kind)| kind).chain([result]) {
        if let Kind::Other(spelling) = kind {
            return Err(format!(
                "`{name}` passes a `{spelling}` by value, so call it from a function of your own"
            ));
        }
    }
    let wanted = parameters.len();
    if given < wanted || given > wanted && !is_variadic {
        let plural = if wanted == 1 { "" } else { "s" };
        return Err(format!("`{name}` takes {wanted} argument{plural}, not {given}"));
    }
    Ok(())
}

fn sample(kind: &Kind) -> String {
    match kind {
        Kind::Bool => "true".into(),
        Kind::Character => "'a'".into(),
        Kind::Integer { .. } => "3".into(),
        Kind::Float | Kind::Double => "1.5".into(),
        Kind::Pointer(element) => match **element {
            Kind::Character => "\"hello\"".into(),
            Kind::Integer { .. } | Kind::Void => "[3, 1, 2]".into(),
            _ if element.size() == 0 => "NULL".into(),
            _ => format!("[{}; 3]", sample(element)),
        },
        Kind::Array(element, length) => format!("[{}; {length}]", sample(element)),
        Kind::Void | Kind::Other(_) => "0".into(),
    }
}

/// The strings and arrays so far. An error goes on from the name of the parameter.
struct Layout {
    blocks: Vec<Block>,
    room: u64,
}

impl Layout {
    fn value(&mut self, kind: &Kind, literal: &Literal) -> Result<Argument, String> {
        let float = match *literal {
            Literal::Integer(number) => Some(number as f64),
            Literal::Float(number) => Some(number),
            _ => None,
        };
        Ok(match (kind, literal) {
            (Kind::Float, _) if let Some(it) = float => {
                Argument::Float((it as f32).to_bits().into())
            }
            (Kind::Double, _) if let Some(it) = float => Argument::Float(it.to_bits()),
            (Kind::Bool, &Literal::Integer(number)) => Argument::Integer((number != 0).into()),
            (Kind::Character | Kind::Integer { .. }, &Literal::Integer(number)) => {
                Argument::Integer(integer_bits(kind, number)?)
            }
            (Kind::Pointer(_), Literal::Integer(0)) => Argument::Integer(0),
            (Kind::Pointer(element), _) if element.size() > 0 => {
                let mut block = Block::default();
                self.elements(element, literal, &mut block)?;
                // The heap has more to keep for a block than its bytes.
                self.take(32)?;
                self.blocks.push(block);
                Argument::Block(self.blocks.len() - 1)
            }
            (Kind::Pointer(_), _) => {
                return Err("points to something that cannot be typed in: give NULL".into());
            }
            (Kind::Float | Kind::Double, _) => return Err("needs a number".into()),
            _ => return Err("needs an integer".into()),
        })
    }

    fn elements(&mut self, kind: &Kind, list: &Literal, block: &mut Block) -> Result<(), String> {
        match list {
            Literal::Text(text) if kind.size() == 1 && !matches!(kind, Kind::Bool) => {
                self.take(text.len() as u64 + 1)?;
                block.bytes.extend(text.iter().chain(&[0]));
            }
            Literal::List { items, times } => {
                for item in (0..*times).flat_map(|_| items) {
                    self.element(kind, item, block)?;
                }
            }
            _ if *kind == Kind::Character => return Err("needs a string or an array".into()),
            _ => return Err("needs an array, such as [1, 2, 3]".into()),
        }
        Ok(())
    }

    fn element(&mut self, kind: &Kind, item: &Literal, block: &mut Block) -> Result<(), String> {
        let start = block.bytes.len();
        if let Kind::Array(element, length) = kind {
            self.elements(element, item, block)?;
            let rest = kind.size().checked_sub((block.bytes.len() - start) as u64);
            let rest = rest.ok_or(format!("has rows of only {length} elements"))?;
            self.take(rest)?;
            block.bytes.resize(block.bytes.len() + rest as usize, 0);
            return Ok(());
        }
        self.take(kind.size())?;
        let bits = match self.value(kind, item)? {
            Argument::Integer(bits) | Argument::Float(bits) => bits,
            Argument::Block(target) => {
                block.pointers.push((start, target));
                0
            }
        };
        block.bytes.extend(&bits.to_le_bytes()[..kind.size() as usize]);
        Ok(())
    }

    fn take(&mut self, bytes: u64) -> Result<(), String> {
        let too_large = || format!("is too large: arguments may take {} MiB", MOST_BYTES >> 20);
        self.room = self.room.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }
}

/// Takes the signed and the unsigned spelling of the same bits, and extends them as a caller does.
fn integer_bits(kind: &Kind, number: i128) -> Result<u64, String> {
    let width = 8 * kind.size() as u32;
    if !(-1 << (width - 1)..1 << width).contains(&number) {
        return Err(format!("has {width} bits, so {number} does not fit"));
    }
    let value = outcome::integer_value(kind, number as u64) as u64;
    Ok(if width < 64 { value & u64::from(u32::MAX) } else { value })
}
