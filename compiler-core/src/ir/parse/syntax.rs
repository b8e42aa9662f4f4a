//! The statements of a function, as written. Names mean nothing yet: a variable may be read above
//! the line that gives its type.

use super::tokens::{Cursor, Kind, Result, Token, fail, fail_with_help};
use crate::ir::eval::MAX_OFFSET;
use crate::ir::names::{is_keyword, suffix_number};
use crate::ir::{BinaryOp, Condition, Conversion, Flags, LaneOp, Op, Parameter, Type, UnaryOp};
use crate::source::{Span, count};

pub struct Statement<'a> {
    pub results: Vec<Definition<'a>>,
    pub action: Action<'a>,
    pub flags: Flags,
    /// What follows any `=`.
    pub span: Span,
}

pub enum Action<'a> {
    /// With its predecessors, if it lists them.
    Label(Token<'a>, Option<Vec<Token<'a>>>),
    Slot {
        name: Name<'a>,
        size: u32,
        align: u32,
    },
    Variable(Definition<'a>),
    /// An operation that its word settles.
    Plain(Op, Vec<Operand<'a>>),
    /// Here and in `Infix` the types will settle which operation it is.
    Prefix(&'a str, Operand<'a>),
    Infix(Infix<'a>),
    /// `base[offset]`, to load from, or with a value to store to.
    Element {
        base: Operand<'a>,
        offset: Operand<'a>,
        value: Option<Operand<'a>>,
    },
    Call {
        callee: Operand<'a>,
        arguments: Passed<Operand<'a>>,
    },
    Jump(Token<'a>),
    /// A target that is left out is the next statement.
    Branch {
        test: Test<'a>,
        if_true: Option<Token<'a>>,
        if_false: Option<Token<'a>>,
    },
    Switch {
        selector: Operand<'a>,
        cases: Vec<(Operand<'a>, Token<'a>)>,
        default: Token<'a>,
    },
}

#[derive(Clone, Copy)]
pub struct Infix<'a> {
    pub left: Operand<'a>,
    pub operator: &'static str,
    pub right: Operand<'a>,
}

pub enum Test<'a> {
    NonZero(Operand<'a>),
    Infix(Infix<'a>),
}

/// Parameters or arguments, each with how it is passed if that is in memory.
pub struct Passed<T> {
    pub items: Vec<(T, Option<Parameter>)>,
    pub variadic_from: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub name: Name<'a>,
    pub ty: Option<Type>,
}

/// `stem'ordinal.version`, where a number that is left out is 0.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub stem: &'a str,
    pub ordinal: u32,
    pub version: u32,
    pub token: Token<'a>,
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub kind: OperandKind<'a>,
    pub ty: Option<Type>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum OperandKind<'a> {
    Name(Name<'a>),
    Number { is_negative: bool, digits: &'a str },
    Global(Token<'a>, i32),
    Slot(Name<'a>, i32),
    Undefined,
}

const MAX_PARAMETERS: usize = 1 << 13;

/// The operations that are a word and a list of operands, with how many of those they take.
const PLAIN: [(&str, Op, usize); 10] = [
    ("select", Op::Select, 3),
    ("load", Op::Load, 1),
    ("store", Op::Store, 2),
    ("copy.memory", Op::CopyMemory, 3),
    ("zero.memory", Op::ZeroMemory, 2),
    ("allocate", Op::Allocate, 1),
    ("save.stack", Op::SaveStack, 0),
    ("restore.stack", Op::RestoreStack, 1),
    ("start.varargs", Op::VaStart, 1),
    ("unreachable", Op::Unreachable, 0),
];

impl<'a> Cursor<'a> {
    /// `label | (definition ("," definition)* "=")? action flag*`
    pub fn statement(&mut self) -> Result<Statement<'a>> {
        let mut results = Vec::new();
        let mut start = self.peek().span;
        let action = if self.at_label() {
            self.label()?
        } else if matches!(self.ahead(1).text, "=" | ":=" | ":" | ",") {
            results = self.list(Self::definition)?;
            self.assignment_sign()?;
            start = self.peek().span;
            self.action(true)?
        } else {
            self.action(false)?
        };
        let span = self.since(start);
        let flags = self.flags()?;
        if !self.at_line_end() && !matches!(action, Action::Label(..)) {
            return match self.operator() {
                Some(_) => fail_with_help(
                    self.since(span),
                    "an instruction does one operation",
                    "put each part into a temporary of its own",
                ),
                None => self.expected("the end of the line"),
            };
        }
        Ok(Statement { results, action, flags, span })
    }

    /// `x: i32 = 1` starts as a label does.
    fn at_label(&self) -> bool {
        let [second, third, fourth] = [1, 2, 3].map(|distance| self.ahead(distance).text);
        match second {
            ":" => {
                let is_type = Type::from_name(third).is_some();
                !(is_type && matches!(fourth, "=" | ":=" | ","))
            }
            _ => second == "(" && third == "from" && self.peek().text != "switch",
        }
    }

    /// `name ("(" "from" name ("," name)* ")")? ":"`
    fn label(&mut self) -> Result<Action<'a>> {
        let name = self.target()?;
        let mut predecessors = None;
        if self.eat("(") {
            self.expect("from")?;
            predecessors = Some(self.list_until(")", Self::target)?);
        }
        self.expect(":")?;
        Ok(Action::Label(name, predecessors))
    }

    /// Textbooks also number their lines.
    fn target(&mut self) -> Result<Token<'a>> {
        match self.peek() {
            Token { kind: Kind::Name | Kind::Number, text, .. } if !text.starts_with('`') => {
                Ok(self.advance())
            }
            _ => self.expected("a label"),
        }
    }

    fn assignment_sign(&mut self) -> Result<()> {
        if self.eat(":=") { Ok(()) } else { self.expect("=") }
    }

    fn action(&mut self, is_assigned: bool) -> Result<Action<'a>> {
        let word = self.peek();
        if word.kind != Kind::Name || !is_keyword(word.text) || word.text == "undefined" {
            return if is_assigned { self.expression() } else { self.element_store() };
        }
        self.advance();
        Ok(match word.text {
            "slot" => {
                let name = self.name()?;
                self.expect(",")?;
                let (size, align) = self.size_and_alignment()?;
                Action::Slot { name, size, align }
            }
            "variable" => Action::Variable(self.definition()?),
            "phi" => {
                self.expect("(")?;
                Action::Plain(Op::Phi, self.list_until(")", Self::operand)?)
            }
            "call" => self.call()?,
            "goto" => Action::Jump(self.target()?),
            "if" | "ifFalse" => self.branch(word.text == "if")?,
            "switch" => self.switch()?,
            "return" => Action::Plain(Op::Return, self.operands()?),
            text if let Some(&(_, op, wanted)) = PLAIN.iter().find(|row| row.0 == text) => {
                let operands = self.operands()?;
                if operands.len() != wanted {
                    let wanted = count(wanted, "operand");
                    let message = format!("`{text}` takes {wanted}, not {}", operands.len());
                    return fail(self.since(word.span), message);
                }
                Action::Plain(op, operands)
            }
            text if let Some(&op) = LaneOp::ALL.iter().find(|op| op.text() == text) => {
                Action::Plain(Op::Lanes(op), self.list(Self::operand)?)
            }
            text => match Conversion::ALL.iter().find(|it| it.text() == text) {
                Some(&conversion) => Action::Plain(Op::Convert(conversion), vec![self.operand()?]),
                None => Action::Prefix(text, self.operand()?),
            },
        })
    }

    /// `"-" operand | operand (operator operand | "[" operand "]")?`
    fn expression(&mut self) -> Result<Action<'a>> {
        if self.ahead(1).kind != Kind::Number && self.eat("-") {
            return Ok(Action::Prefix(UnaryOp::Neg.text(), self.operand()?));
        }
        let left = self.operand()?;
        if let Some(offset) = self.subscript()? {
            return Ok(Action::Element { base: left, offset, value: None });
        }
        if self.at("(") {
            return fail_with_help(left.span, "a call starts with `call`", "write `call f(x)`");
        }
        Ok(self.infix(left)?.map_or_else(|| Action::Plain(Op::Copy, vec![left]), Action::Infix))
    }

    /// `operand "[" operand "]" "=" operand`
    fn element_store(&mut self) -> Result<Action<'a>> {
        let start = *self;
        if let Ok(base) = self.operand()
            && let Some(offset) = self.subscript()?
        {
            self.assignment_sign()?;
            return Ok(Action::Element { base, offset, value: Some(self.operand()?) });
        }
        start.expected("an instruction or a label")
    }

    /// A space before the bracket makes it a flag.
    fn subscript(&mut self) -> Result<Option<Operand<'a>>> {
        if !(self.touches() && self.eat("[")) {
            return Ok(None);
        }
        let offset = self.operand()?;
        self.expect("]").map(|()| Some(offset))
    }

    fn infix(&mut self, left: Operand<'a>) -> Result<Option<Infix<'a>>> {
        let Some(operator) = self.operator() else { return Ok(None) };
        Ok(Some(Infix { left, operator, right: self.operand()? }))
    }

    /// The `u` of `a <u b` is part of the operator, but that of `a<u` is a variable.
    fn operator(&mut self) -> Option<&'static str> {
        let known = |sign: &str, suffix: &str| {
            let arithmetic = BinaryOp::ALL.iter().map(|op| op.text());
            let mut all = arithmetic.chain(Condition::ALL.iter().map(|it| it.text()));
            all.find(|text| text.strip_prefix(sign) == Some(suffix))
        };
        let sign = known(self.peek().text, "")?;
        self.advance();
        let next = self.ahead(1);
        let operand_follows = next.kind == Kind::Number
            || next.kind == Kind::Name && next.text != "goto"
            || matches!(next.text, "-" | "@" | "&");
        match known(sign, self.peek().text) {
            Some(longer) if self.touches() && self.peek().kind == Kind::Name && operand_follows => {
                self.advance();
                Some(longer)
            }
            _ => Some(sign),
        }
    }

    /// `(symbol | "*" operand) "(" arguments ")"`
    fn call(&mut self) -> Result<Action<'a>> {
        let callee = if self.eat("*") {
            self.operand()?
        } else {
            let name = self.take(Kind::Name, "the name of a function")?;
            Operand { kind: OperandKind::Global(name, 0), ty: None, span: name.span }
        };
        Ok(Action::Call { callee, arguments: self.passed(Self::operand)? })
    }

    /// `"(" ("..." | item ("[" size "]")?),* ")"`
    pub fn passed<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Passed<T>> {
        let mut passed = Passed { items: Vec::new(), variadic_from: None };
        self.expect("(")?;
        self.list_until(")", |cursor| {
            if passed.items.len() == MAX_PARAMETERS {
                return fail(
                    cursor.peek().span,
                    format!("the limit is {MAX_PARAMETERS} in a list"),
                );
            }
            if passed.variadic_from.is_none() && cursor.eat("...") {
                passed.variadic_from = Some(passed.items.len() as u32);
                return Ok(());
            }
            let (item, mut in_memory) = (item(cursor)?, None);
            if cursor.eat("[") {
                let (size, align) = cursor.size_and_alignment()?;
                cursor.expect("]")?;
                in_memory = Some(Parameter::Memory { size, align });
            }
            passed.items.push((item, in_memory));
            Ok(())
        })?;
        Ok(passed)
    }

    /// `operand (operator operand)? "goto" label ("else" "goto"? label)?`
    fn branch(&mut self, jumps_if: bool) -> Result<Action<'a>> {
        let left = self.operand()?;
        let test = self.infix(left)?.map_or(Test::NonZero(left), Test::Infix);
        self.expect("goto")?;
        let (taken, mut other) = (Some(self.target()?), None);
        if self.eat("else") {
            self.eat("goto");
            other = Some(self.target()?);
        }
        let (if_true, if_false) = if jumps_if { (taken, other) } else { (other, taken) };
        Ok(Action::Branch { test, if_true, if_false })
    }

    /// `operand "(" (number ":" label),* ")" "else" label`
    fn switch(&mut self) -> Result<Action<'a>> {
        let selector = self.operand()?;
        self.expect("(")?;
        let cases = self.list_until(")", |cursor| {
            let value = cursor.number()?;
            cursor.expect(":")?;
            Ok((value, cursor.target()?))
        })?;
        self.expect("else")?;
        Ok(Action::Switch { selector, cases, default: self.target()? })
    }

    fn flags(&mut self) -> Result<Flags> {
        let mut flags = Flags::default();
        while self.eat("[") {
            let word = self.peek().text;
            match flags.named().into_iter().find(|(name, _)| *name == word) {
                Some((_, flag)) => *flag = true,
                None => return self.expected("a flag, such as `unchecked`"),
            }
            self.advance();
            self.expect("]")?;
        }
        Ok(flags)
    }

    fn operands(&mut self) -> Result<Vec<Operand<'a>>> {
        if self.at_line_end() || self.at("[") { Ok(Vec::new()) } else { self.list(Self::operand) }
    }

    /// `name | (number | "undefined") (":" type)? | ("@" symbol | "&" name) displacement`
    fn operand(&mut self) -> Result<Operand<'a>> {
        let start = self.peek();
        let offset = |cursor: &mut Self| cursor.displacement(MAX_OFFSET).map(|it| it as i32);
        let kind = match start.kind {
            _ if self.eat("@") => {
                OperandKind::Global(self.take(Kind::Name, "the name of a global")?, offset(self)?)
            }
            _ if self.eat("&") => OperandKind::Slot(self.name()?, offset(self)?),
            _ if self.eat("undefined") => OperandKind::Undefined,
            Kind::Name => OperandKind::Name(self.name()?),
            _ if start.kind == Kind::Number || self.at("-") => self.number()?.kind,
            _ => return self.expected("an operand"),
        };
        let is_untyped = matches!(kind, OperandKind::Number { .. } | OperandKind::Undefined);
        let ty = if is_untyped { self.annotation()? } else { None };
        Ok(Operand { kind, ty, span: self.since(start.span) })
    }

    fn number(&mut self) -> Result<Operand<'a>> {
        let (start, is_negative) = (self.peek().span, self.eat("-"));
        let kind =
            OperandKind::Number { is_negative, digits: self.take(Kind::Number, "a number")?.text };
        Ok(Operand { kind, ty: None, span: self.since(start) })
    }

    /// `name (":" type)?`
    pub fn definition(&mut self) -> Result<Definition<'a>> {
        Ok(Definition { name: self.name()?, ty: self.annotation()? })
    }

    fn name(&mut self) -> Result<Name<'a>> {
        let token = self.take(Kind::Name, "a name")?;
        let split = |text: &'a str, mark| {
            let (rest, digits) = text.rsplit_once(mark)?;
            Some((rest, suffix_number(digits).filter(|&number| number > 0)?))
        };
        let (rest, version) = split(token.text, '.').unwrap_or((token.text, 0));
        let (rest, ordinal) = split(rest, '\'').unwrap_or((rest, 0));
        let stem = match rest.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
            Some(quoted) => quoted,
            None if ordinal == 0 && is_keyword(rest) => {
                let help = format!("a variable of that name is written `{rest}'1`");
                return fail_with_help(token.span, format!("`{rest}` is a word of the IR"), help);
            }
            None if crate::ir::names::needs_quotes(rest) => {
                let help = "a name looks like `x`, `x.2` or `x'2`, and those numbers start at 1";
                return fail_with_help(token.span, "this is not a variable's name", help);
            }
            None => rest,
        };
        Ok(Name { stem, ordinal, version, token })
    }
}
