//! The prototypes of the functions that a file defines, for calling them from outside.

use super::name::Names;
use super::tree::{Definition, Program};
use super::types::{Length, Type, TypeKind, Types};
use crate::abi::prototype::{Kind, Prototype};

pub fn prototypes(program: &Program, names: &Names) -> Vec<Prototype> {
    let kind_of = |ty| kind(ty, &program.types, names);
    let prototype = |&global| {
        let data = &program.globals[global];
        let Definition::Function(body) = &data.definition else { return None };
        let signature = program.types.signature(data.ty)?;
        let parameters = body.parameters.iter();
        let parameters =
            parameters.map(|&(local, ty)| (names[program[local].name].to_owned(), kind_of(ty)));
        Some(Prototype {
            name: names[data.name].to_owned(),
            symbol: names[data.name].to_owned(),
            parameters: parameters.collect(),
            is_variadic: signature.is_variadic,
            result: kind_of(signature.result),
        })
    };
    program.definitions.iter().filter_map(prototype).collect()
}

fn kind(ty: Type, types: &Types, names: &Names) -> Kind {
    let inner = |ty| Box::new(kind(ty, types, names));
    match (ty.unqualified(), types.kind(ty)) {
        (Type::VOID, _) => Kind::Void,
        (Type::BOOL, _) => Kind::Bool,
        (Type::CHAR, _) => Kind::Character,
        (Type::FLOAT, _) => Kind::Float,
        (Type::DOUBLE, _) => Kind::Double,
        (plain, TypeKind::Integer | TypeKind::Enum(_)) if types.is_complete(ty) => {
            let integer = types.underlying(plain);
            Kind::Integer { bytes: integer.in_ir().bytes() as u8, is_signed: integer.is_signed() }
        }
        (_, TypeKind::Pointer(target)) => Kind::Pointer(inner(target)),
        (_, TypeKind::Array(element, Length::Fixed(length)))
            if let Ok(length) = length.try_into() =>
        {
            Kind::Array(inner(element), length)
        }
        (plain, _) => Kind::Other(types.display(plain, names)),
    }
}
