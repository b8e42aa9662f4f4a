//! The text form back into a module. It takes what the printer writes, and the shorter forms that
//! textbooks use; `docs/ir.md` lists both.
//!
//! This file reads the top level. `syntax` reads a function's statements, `scope` works out what
//! its names stand for, and `body` builds it.

mod body;
mod constant;
mod scope;
mod syntax;
mod tokens;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::verify::verify_signature;
use super::{
    Attributes, Data, Declarations, Function, Inlining, Linkage, Module, Op, Parameter, Piece,
    Signature, Symbol, SymbolData, SymbolKind, Symbols, Type, Violation,
};
use crate::source::{Diagnostic, Diagnostics, SourceFile, Span};
use syntax::{Definition, Passed, Statement};
use tokens::{Cursor, Kind, Result, Token, fail, fail_with_help};

/// The module, unless the text has errors or `verify` finds fault with a function.
pub fn parse(
    file: &SourceFile,
    verify: fn(&Function) -> std::result::Result<(), Violation>,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    let tokens = tokens::lex(file, diagnostics);
    let mut parser = Parser {
        cursor: Cursor::new(&tokens),
        globals: Globals::default(),
        data: Vec::new(),
        functions: Vec::new(),
        diagnostics,
    };
    parser.items();
    let Parser { mut globals, data, functions: written, .. } = parser;
    if diagnostics.has_errors() {
        return None;
    }
    let (mut functions, mut declarations) = (Vec::new(), Declarations::default());
    for text in &written {
        match body::build(text, &mut globals, verify, diagnostics) {
            Ok(mut function) => {
                let body = function.span.to(text.end);
                declarations.declare_as_written(&mut function, body);
                functions.push(function);
            }
            Err(error) => diagnostics.push(*error),
        }
    }
    let mut module = Module { symbols: globals.symbols, functions, data, declarations };
    module.declare_data_as_written();
    warn_of_mismatched_calls(&module, diagnostics);
    diagnostics.sort();
    (!diagnostics.has_errors()).then_some(module)
}

/// A function as written.
struct FunctionText<'a> {
    symbol: Symbol,
    name: Token<'a>,
    parameters: Vec<Definition<'a>>,
    signature: Signature,
    attributes: Attributes,
    statements: Vec<Statement<'a>>,
    /// The closing brace.
    end: Span,
}

struct Parser<'a, 'b> {
    cursor: Cursor<'a>,
    globals: Globals<'a>,
    data: Vec<Data>,
    functions: Vec<FunctionText<'a>>,
    diagnostics: &'b mut Diagnostics,
}

impl<'a> Parser<'a, '_> {
    /// After a faulty item there is no telling where the next one starts.
    fn items(&mut self) {
        self.cursor.skip_blank_lines();
        while self.cursor.peek().kind != Kind::End && !self.diagnostics.has_errors() {
            self.item().unwrap_or_else(|error| self.diagnostics.push(*error));
            self.cursor.skip_blank_lines();
        }
    }

    /// `"import" "data" symbol | "export"? ("function" function | ("data" | "constant") data)`
    fn item(&mut self) -> Result<()> {
        let linkage = if self.cursor.eat("export") { Linkage::Exported } else { Linkage::Local };
        let word = self.cursor.advance();
        match word.text {
            "function" => self.function(linkage),
            "data" | "constant" => self.data(linkage, word.text == "constant"),
            "import" if linkage == Linkage::Local => {
                self.cursor.expect("data")?;
                self.declare(SymbolKind::Data, Linkage::Imported).map(drop)
            }
            _ => fail_with_help(
                word.span,
                "expected `function`, `data`, `constant` or `import`",
                "instructions stand inside `function main() { ... }`",
            ),
        }
    }

    fn declare(&mut self, kind: SymbolKind, linkage: Linkage) -> Result<Symbol> {
        let name = self.cursor.take(Kind::Name, "a name")?;
        let symbol = self.globals.symbol(name)?;
        if let Some(first) = self.globals.declarations.insert(symbol, name.span) {
            let error = Diagnostic::error(name.span, format!("`{}` is declared twice", name.text));
            return Err(error.with_related(first, "first declared here").into());
        }
        if name.text.starts_with('.') && linkage != Linkage::Local {
            return fail(name.span, "a name that starts with `.LC` is private to its file");
        }
        let data = &mut self.globals.symbols[symbol];
        (data.kind, data.linkage) = (kind, linkage);
        Ok(symbol)
    }

    /// `symbol "(" parameters ")" ("->" ("void" | type ("," type)*))? attribute* "{" statement* "}"`
    fn function(&mut self, linkage: Linkage) -> Result<()> {
        let name = self.cursor.peek();
        let linkage = if name.text == "main" { Linkage::Exported } else { linkage };
        let symbol = self.declare(SymbolKind::Function, linkage)?;
        let Passed { items, variadic_from } = self.cursor.passed(Cursor::definition)?;
        let passing = |&(definition, in_memory): &(Definition, Option<Parameter>)| {
            in_memory.unwrap_or(Parameter::Scalar(definition.ty.unwrap_or(Type::I64)))
        };
        let results = match self.cursor.eat("->") {
            false => smallvec![Type::I64],
            true if self.cursor.eat("void") => smallvec![],
            true => self.cursor.list(Cursor::ty)?.into(),
        };
        let signature =
            Signature { parameters: items.iter().map(passing).collect(), results, variadic_from };
        verify_signature(&signature)
            .or_else(|message| fail(self.cursor.since(name.span), message))?;
        let parameters = items.iter().map(|item| item.0).collect();
        let attributes = self.attributes()?;
        self.cursor.skip_blank_lines();
        self.cursor.expect("{")?;
        let (statements, end) = (self.statements(), self.cursor.peek().span);
        let text =
            FunctionText { symbol, name, parameters, signature, attributes, statements, end };
        self.functions.push(text);
        self.cursor.expect("}")
    }

    fn attributes(&mut self) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        while self.cursor.eat("[") {
            match self.cursor.peek().text {
                "inline" => attributes.inlining = Inlining::Suggested,
                "always_inline" => attributes.inlining = Inlining::Always,
                "noinline" => attributes.inlining = Inlining::Never,
                "setjmp" => attributes.calls_setjmp = true,
                _ => return self.cursor.expected("an attribute, such as `noinline`"),
            }
            self.cursor.advance();
            self.cursor.expect("]")?;
        }
        Ok(attributes)
    }

    fn statements(&mut self) -> Vec<Statement<'a>> {
        let mut statements = Vec::new();
        self.cursor.skip_blank_lines();
        while !self.cursor.at_line_end() {
            match self.cursor.statement() {
                Ok(statement) => statements.push(statement),
                Err(error) => {
                    self.diagnostics.push(*error);
                    self.cursor.skip_line();
                }
            }
            self.cursor.skip_blank_lines();
        }
        statements
    }

    /// `symbol "," size ("{" (number ":" piece),* "}")?`
    fn data(&mut self, linkage: Linkage, read_only: bool) -> Result<()> {
        let symbol = self.declare(SymbolKind::Data, linkage)?;
        self.cursor.expect(",")?;
        let (size, align) = self.cursor.size_and_alignment()?;
        let (size, mut free_from, mut pieces) = (u64::from(size), 0, Vec::new());
        if self.cursor.eat("{") {
            pieces = self.cursor.list_until("}", |cursor| {
                let (start, offset) = (cursor.peek().span, cursor.count(size)?);
                cursor.expect(":")?;
                let piece = piece(cursor, &mut self.globals)?;
                if offset < std::mem::replace(&mut free_from, offset + piece.size()) {
                    return fail(cursor.since(start), "this starts before the last piece ends");
                } else if free_from > size {
                    let message = format!("this ends at byte {free_from}, but the size is {size}");
                    return fail(cursor.since(start), message);
                }
                cursor.skip_blank_lines();
                Ok((offset, piece))
            })?;
        }
        self.data.push(Data { symbol, size, align, read_only, pieces });
        Ok(())
    }
}

/// `string | "@" symbol displacement`
fn piece<'a>(cursor: &mut Cursor<'a>, globals: &mut Globals<'a>) -> Result<Piece> {
    if cursor.eat("@") {
        let symbol = globals.symbol(cursor.take(Kind::Name, "the name of a global")?)?;
        return Ok(Piece::Address { symbol, offset: cursor.displacement(i64::MAX as u64)? });
    }
    constant::bytes(cursor.take(Kind::String, "a string or an address")?).map(Piece::Bytes)
}

#[derive(Default)]
struct Globals<'a> {
    symbols: Symbols,
    by_name: FxHashMap<&'a str, Symbol>,
    declarations: FxHashMap<Symbol, Span>,
}

impl<'a> Globals<'a> {
    /// Until something declares it, it is a function that is defined elsewhere.
    fn symbol(&mut self, name: Token<'a>) -> Result<Symbol> {
        // Other such names would mean something else to the assembler.
        if name.text.contains(['\'', '`'])
            || name.text.starts_with('.') && !name.text.starts_with(".LC")
            || name.text == "_GLOBAL_OFFSET_TABLE_"
        {
            return fail(name.span, format!("`{}` cannot be the name of a global", name.text));
        }
        Ok(*self.by_name.entry(name.text).or_insert_with(|| {
            let (kind, linkage) = (SymbolKind::Function, Linkage::Imported);
            self.symbols.push(SymbolData { name: name.text.to_owned(), kind, linkage })
        }))
    }

    fn declared_data(&self, name: &str) -> Option<Symbol> {
        self.by_name.get(name).copied().filter(|&it| self.symbols[it].kind == SymbolKind::Data)
    }
}

/// C can make such a call, so the IR allows it.
fn warn_of_mismatched_calls(module: &Module, diagnostics: &mut Diagnostics) {
    let defined: FxHashMap<Symbol, &Function> =
        module.functions.iter().map(|function| (function.symbol, function)).collect();
    for caller in &module.functions {
        for inst in caller.all_code() {
            let Op::Call(signature) = caller[inst].op else { continue };
            let symbol = caller.as_symbol(caller.operand(inst, 0));
            let Some(callee) = symbol.and_then(|symbol| defined.get(&symbol)) else { continue };
            let Signature { parameters, results, variadic_from } = &caller.signatures[signature];
            let named = &parameters[..variadic_from.map_or(parameters.len(), |it| it as usize)];
            if named != callee.signature.parameters
                || !results.is_empty() && *results != callee.signature.results
            {
                let message =
                    format!("this call does not match the definition of `{}`", callee.name);
                let warning = Diagnostic::warning(caller[inst].origin.span, message);
                diagnostics.push(warning.with_related(callee.span, "defined here"));
            }
        }
    }
}
