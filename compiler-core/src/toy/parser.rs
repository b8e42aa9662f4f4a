//! Recursive descent for statements, and Pratt's method for expressions. After an error it skips
//! to the next statement and goes on.

use super::ast::{
    Block, Expr, ExprId, ExprKind, Function, Name, Operator, Program, Statement, StatementId,
    StatementKind,
};
use super::lexer::{Token, TokenKind};
use crate::ir::{BinaryOp, Condition};
use crate::source::limits::{Depth, Nesting};
use crate::source::{Diagnostic, Diagnostics, SourceFile, Span};

/// program = { function | statement }
pub fn parse<'a>(
    file: &'a SourceFile,
    tokens: &[Token],
    diagnostics: &mut Diagnostics,
) -> Program<'a> {
    let program = Program::default();
    let mut parser =
        Parser { file, tokens, diagnostics, program, position: 0, depth: Depth::default() };
    let mut statements = Vec::new();
    let mut extent: Option<Span> = None;
    while !parser.at_end() {
        let start = parser.peek().span;
        if parser.eat(TokenKind::Fun) {
            parser.recovering(Parser::function);
        } else if parser.eat(TokenKind::CloseBrace) {
            parser.report(Diagnostic::error(start, "this `}` closes nothing"));
        } else {
            statements.extend(parser.recovering(Parser::statement));
            extent = Some(extent.unwrap_or(start).to(parser.previous()));
        }
    }
    // Nothing in the text opens or closes the main program, so these spans are empty.
    let extent = extent.unwrap_or(parser.peek().span);
    parser.program.functions.push(Function {
        name: Name { text: "main", span: Span { end: extent.start, ..extent } },
        parameters: Vec::new(),
        body: Block { statements, end: extent.after() },
        is_main_program: true,
    });
    parser.program
}

/// How tightly each operator binds. All associate to the left.
fn infix(kind: TokenKind) -> Option<(u8, Operator)> {
    Some(match kind {
        TokenKind::Or => (1, Operator::Or),
        TokenKind::And => (2, Operator::And),
        TokenKind::Equal => (3, Operator::Compare(Condition::Eq)),
        TokenKind::NotEqual => (3, Operator::Compare(Condition::Ne)),
        TokenKind::Less => (4, Operator::Compare(Condition::Lt)),
        TokenKind::LessEqual => (4, Operator::Compare(Condition::Le)),
        TokenKind::Greater => (4, Operator::Compare(Condition::Gt)),
        TokenKind::GreaterEqual => (4, Operator::Compare(Condition::Ge)),
        TokenKind::Plus => (5, Operator::Arithmetic(BinaryOp::Add)),
        TokenKind::Minus => (5, Operator::Arithmetic(BinaryOp::Sub)),
        TokenKind::Star => (6, Operator::Arithmetic(BinaryOp::Mul)),
        TokenKind::Slash => (6, Operator::Arithmetic(BinaryOp::Div)),
        TokenKind::Percent => (6, Operator::Arithmetic(BinaryOp::Rem)),
        _ => return None,
    })
}

/// An error that is in the diagnostics already.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a, 'b> {
    file: &'a SourceFile,
    tokens: &'b [Token],
    diagnostics: &'b mut Diagnostics,
    program: Program<'a>,
    position: usize,
    depth: Depth,
}

impl<'a> Parser<'a, '_> {
    /// function = "fun" name "(" [ name { "," name } ] ")" block
    fn function(&mut self) -> Parsed<()> {
        let name = self.name("the function's name")?;
        self.expect(TokenKind::OpenParen, "`(`")?;
        let parameters = self.list(|parser| parser.name("a parameter's name"))?;
        let body = self.block()?;
        self.program.functions.push(Function { name, parameters, body, is_main_program: false });
        Ok(())
    }

    /// block = "{" { statement } "}"
    fn block(&mut self) -> Parsed<Block> {
        let open = self.expect(TokenKind::OpenBrace, "`{`")?;
        self.nested(Nesting::Statements, |parser| {
            let mut statements = Vec::new();
            while !parser.eat(TokenKind::CloseBrace) {
                if parser.at_end() {
                    let error = Diagnostic::error(open, "this `{` is never closed");
                    return Err(parser.report_final(error));
                }
                statements.extend(parser.recovering(Self::statement));
            }
            Ok(Block { statements, end: parser.previous() })
        })
    }

    /// statement = if | "while" condition block | block | simple ";"
    fn statement(&mut self) -> Parsed<StatementId> {
        let mut span = self.peek().span;
        let kind = if self.eat(TokenKind::If) {
            self.if_chain()?
        } else if self.eat(TokenKind::While) {
            StatementKind::While { condition: self.condition()?, body: self.block()? }
        } else if self.peek().kind == TokenKind::OpenBrace {
            StatementKind::Block(self.block()?)
        } else if self.eat(TokenKind::Fun) {
            let error = Diagnostic::error(span, "a function cannot be defined inside a block")
                .with_help("move it to the top level, or close the block before it with `}`");
            return Err(self.report(error));
        } else {
            let kind = self.simple_statement()?;
            span = span.to(self.previous());
            self.semicolon()?;
            kind
        };
        Ok(self.program.statements.push(Statement { kind, span }))
    }

    /// simple = [ "let" ] name "=" expr | "return" [ expr ] | "break" | "continue" | expr
    fn simple_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let is_let = self.eat(TokenKind::Let);
        let assigns = self.tokens.get(self.position + 1).map(|next| next.kind);
        Ok(if is_let || assigns == Some(TokenKind::Assign) {
            let name = self.name("a variable's name")?;
            self.expect(TokenKind::Assign, "`=`")?;
            StatementKind::Assign { is_let, name, value: self.expression(0)? }
        } else if self.eat(TokenKind::Return) {
            let is_bare = self.peek().kind == TokenKind::Semicolon || self.at_end_of_block();
            StatementKind::Return(if is_bare { None } else { Some(self.expression(0)?) })
        } else if self.eat(TokenKind::Break) {
            StatementKind::Break
        } else if self.eat(TokenKind::Continue) {
            StatementKind::Continue
        } else {
            StatementKind::Expr(self.expression(0)?)
        })
    }

    /// The `;` may be left out before `}` and at the end of the file.
    fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(TokenKind::Semicolon) || self.at_end_of_block() {
            return Ok(());
        }
        let last = self.previous();
        if self.file.line_at(last.end) == self.file.line_at(self.peek().span.start) {
            return Err(self.unexpected("`;`"));
        }
        // The next line is most likely a sound statement, so nothing is skipped.
        self.report(Diagnostic::error(last.after(), "expected `;` at the end of this statement"));
        Ok(())
    }

    /// if = "if" condition block [ "else" ( block | if ) ]
    fn if_chain(&mut self) -> Parsed<StatementKind<'a>> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.condition()?, self.block()?));
            if !self.eat(TokenKind::Else) {
                return Ok(StatementKind::If { arms, otherwise: None });
            }
            if !self.eat(TokenKind::If) {
                return Ok(StatementKind::If { arms, otherwise: Some(self.block()?) });
            }
        }
    }

    /// condition = "(" expr ")"
    fn condition(&mut self) -> Parsed<ExprId> {
        self.expect(TokenKind::OpenParen, "`(`")?;
        let condition = self.expression(0)?;
        self.expect(TokenKind::CloseParen, "`)`")?;
        Ok(condition)
    }

    /// expr = operand { operator operand }, taking the operators that bind tighter than `floor`
    fn expression(&mut self, floor: u8) -> Parsed<ExprId> {
        let start = self.mark();
        let mut left = self.operand()?;
        while let Some((power, operator)) = infix(self.peek().kind)
            && power > floor
        {
            let operator_span = self.advance().span;
            let right = self.nested(Nesting::Operators, |parser| parser.expression(power))?;
            left = self.node(start, ExprKind::Binary { operator, operator_span, left, right });
        }
        Ok(left)
    }

    /// operand = decimal | "true" | "false" | name [ "(" [ expr { "," expr } ] ")" ]
    ///         | "(" expr ")" | ( "-" | "!" ) operand
    fn operand(&mut self) -> Parsed<ExprId> {
        let start = self.mark();
        let token = self.peek();
        let text = self.text(token);
        let kind = if self.eat(TokenKind::Number) {
            ExprKind::Int(text.parse().expect("the lexer checked it"))
        } else if self.eat(TokenKind::True) || self.eat(TokenKind::False) {
            ExprKind::Bool(token.kind == TokenKind::True)
        } else if self.eat(TokenKind::Minus) {
            ExprKind::Negate(self.nested(Nesting::Operators, Self::operand)?)
        } else if self.eat(TokenKind::Not) {
            ExprKind::Not(self.nested(Nesting::Operators, Self::operand)?)
        } else if self.eat(TokenKind::OpenParen) {
            let inner = self.nested(Nesting::Brackets, |parser| parser.expression(0))?;
            self.expect(TokenKind::CloseParen, "`)`")?;
            return Ok(inner);
        } else if !self.eat(TokenKind::Name) {
            return Err(self.unexpected("an expression"));
        } else if self.eat(TokenKind::OpenParen) {
            let arguments = self
                .nested(Nesting::Brackets, |parser| parser.list(|parser| parser.expression(0)))?;
            ExprKind::Call { callee: Name { text, span: token.span }, arguments }
        } else {
            ExprKind::Variable(text)
        };
        Ok(self.node(start, kind))
    }

    /// list = [ item { "," item } ] ")"
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(TokenKind::CloseParen) {
            if !items.is_empty() {
                self.expect(TokenKind::Comma, "`,` or `)`")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self, wanted: &str) -> Parsed<Name<'a>> {
        let text = self.text(self.peek());
        Ok(Name { text, span: self.expect(TokenKind::Name, wanted)? })
    }

    /// Where an expression starts, in the text and in the arena.
    fn mark(&self) -> (Span, ExprId) {
        (self.peek().span, self.program.expressions.next_key())
    }

    fn node(&mut self, (start, first): (Span, ExprId), kind: ExprKind<'a>) -> ExprId {
        let span = start.to(self.previous());
        self.program.expressions.push(Expr { kind, span, first })
    }

    fn nested<T>(
        &mut self,
        nesting: Nesting,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if let Err(message) = self.depth.enter(nesting) {
            return Err(self.report_final(Diagnostic::error(self.previous(), message)));
        }
        let parsed = parse(self);
        self.depth.leave(nesting);
        parsed
    }

    /// Parses a statement or function. If that fails, skips the rest of it: up to a `;`, the
    /// start of another statement, or the end of a block that belongs to it.
    fn recovering<T>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Option<T> {
        use TokenKind::*;
        let start = self.position;
        if let Ok(parsed) = parse(self) {
            return Some(parsed);
        }
        while !self.at_end_of_block() {
            match self.peek().kind {
                Fun | Let | If | While | Return if self.position > start && self.starts_line() => {
                    break;
                }
                OpenBrace => {
                    let _ = self.block();
                    if self.peek().kind != Else {
                        break;
                    }
                }
                _ if self.advance().kind == Semicolon => break,
                _ => {}
            }
        }
        None
    }

    fn starts_line(&self) -> bool {
        self.file.line_at(self.previous().end) < self.file.line_at(self.peek().span.start)
    }

    fn expect(&mut self, kind: TokenKind, wanted: &str) -> Parsed<Span> {
        if self.eat(kind) { Ok(self.previous()) } else { Err(self.unexpected(wanted)) }
    }

    fn unexpected(&mut self, wanted: &str) -> Reported {
        let token = self.peek();
        let found = match token.kind {
            TokenKind::Invalid => return Reported,
            TokenKind::End => "the end of the file".to_owned(),
            kind if kind.is_keyword() => format!("the keyword `{}`", self.text(token)),
            _ => format!("`{}`", self.text(token)),
        };
        let error = Diagnostic::error(token.span, format!("expected {wanted}, found {found}"));
        let before = self.tokens[self.position.saturating_sub(1)];
        let is_arithmetic = matches!(infix(before.kind), Some((_, Operator::Arithmetic(_))));
        self.report(match token.kind {
            TokenKind::Assign | TokenKind::Plus if is_arithmetic => {
                error.with_help("Toy has no `+=` or `++`; write it out, as in `x = x + 1`")
            }
            TokenKind::Assign if wanted == "`)`" => error.with_help("to compare, write `==`"),
            _ => error,
        })
    }

    fn report(&mut self, error: Diagnostic) -> Reported {
        // After a final error nothing is left to read, and all else would follow from that.
        if self.position < self.tokens.len() {
            self.diagnostics.push(error);
        }
        Reported
    }

    /// Reports an error from which there is no recovering, and drops the rest of the file.
    fn report_final(&mut self, error: Diagnostic) -> Reported {
        self.report(error);
        self.position = self.tokens.len();
        Reported
    }

    fn peek(&self) -> Token {
        self.tokens[self.position.min(self.tokens.len() - 1)]
    }

    fn previous(&self) -> Span {
        self.tokens[self.position - 1].span
    }

    fn text(&self, token: Token) -> &'a str {
        &self.file.text[self.file.range(token.span)]
    }

    fn advance(&mut self) -> Token {
        let token = self.peek();
        self.position += 1;
        token
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        let matches = self.peek().kind == kind;
        // Not `+= usize::from(matches)`, which Rust 1.95 and 1.96 miscompile (rust-lang/rust#158206).
        if matches {
            self.position += 1;
        }
        matches
    }

    fn at_end(&self) -> bool {
        self.peek().kind == TokenKind::End
    }

    fn at_end_of_block(&self) -> bool {
        matches!(self.peek().kind, TokenKind::CloseBrace | TokenKind::End)
    }
}
