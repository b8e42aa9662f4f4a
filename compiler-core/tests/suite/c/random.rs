//! Seeded random C types, for the tests that compare layouts and calls with gcc's.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Each with its width in bits.
const INTEGERS: &[(&str, usize)] = &[
    ("_Bool", 1),
    ("signed char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("long", 64),
    ("unsigned long", 64),
];

#[derive(Clone)]
pub struct Type {
    pub name: String,
    /// The way to each scalar in it, such as `.m1[2]`. Of a union, only one member's.
    pub leaves: Vec<String>,
}

pub struct Generator {
    runner: TestRunner,
    records: Vec<Type>,
    /// The definitions of the records.
    pub definitions: String,
    /// The alignments that the next records may ask for.
    pub alignments: &'static [u32],
}

impl Generator {
    pub fn new(seed: u64) -> Generator {
        let runner =
            TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
        Generator {
            runner,
            records: Vec::new(),
            definitions: String::new(),
            alignments: &[1, 2, 4, 8, 16, 32],
        }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (0..limit).new_tree(&mut self.runner).unwrap().current()
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn scalar(&mut self) -> Type {
        let name =
            if self.one_in(2) { self.pick(INTEGERS).0 } else { self.pick(&["float", "double"]) };
        Type { name: name.to_owned(), leaves: vec![String::new()] }
    }

    /// Defines a struct or union, which may hold earlier ones.
    pub fn record(&mut self, most_members: usize) -> Type {
        let is_union = self.one_in(6);
        let mut members = String::new();
        let mut leaves = Vec::new();
        let last = self.below(most_members);
        // C requires a member with a name.
        for index in 0.. {
            if index > last && !leaves.is_empty() {
                break;
            }
            let (declaration, inner) = self.member(&format!("m{index}"));
            members += &format!("{declaration}{}; ", self.attribute(12));
            if !is_union || leaves.is_empty() {
                leaves.extend(inner);
            }
        }
        let name = format!("{} r{}", if is_union { "union" } else { "struct" }, self.records.len());
        let packing = if self.one_in(8) { self.pick(&["1", "2", "4", "8"]) } else { "" };
        let attribute = self.attribute(6);
        self.definitions +=
            &format!("#pragma pack({packing})\n{name} {{ {members}}}{attribute};\n");
        self.records.push(Type { name, leaves });
        self.records.last().unwrap().clone()
    }

    fn member(&mut self, name: &str) -> (String, Vec<String>) {
        if self.one_in(4) {
            let (ty, most) = self.pick(INTEGERS);
            return match self.below(most + 1) {
                _ if self.one_in(10) => (format!("{ty} : 0"), Vec::new()),
                width if width == 0 || self.one_in(8) => (format!("{ty} : {width}"), Vec::new()),
                width => (format!("{ty} {name} : {width}"), vec![format!(".{name}")]),
            };
        }
        let small: Vec<Type> =
            self.records.iter().filter(|it| it.leaves.len() <= 3).cloned().collect();
        let ty =
            if !small.is_empty() && self.one_in(5) { self.pick(&small) } else { self.scalar() };
        let length = self.one_in(4).then(|| 1 + self.below(3));
        let suffix = |index: usize| length.map_or(String::new(), |_| format!("[{index}]"));
        let elements = (0..length.unwrap_or(1)).map(suffix);
        let leaves = elements.flat_map(|element| {
            ty.leaves.iter().map(move |leaf| format!(".{name}{element}{leaf}"))
        });
        (format!("{} {name}{}", ty.name, suffix(length.unwrap_or(0))), leaves.collect())
    }

    fn attribute(&mut self, rarity: usize) -> String {
        match self.below(2 * rarity) {
            0 => " __attribute__((packed))".to_owned(),
            1 => format!(" __attribute__((aligned({})))", self.pick(self.alignments)),
            _ => String::new(),
        }
    }

    /// A braced initializer that gives each scalar a value which any type can take.
    pub fn initializer(&mut self, ty: &Type) -> String {
        let value = |leaf: &String| {
            let (number, equals) =
                (self.below(1 << 30) as i64 - (1 << 29), if leaf.is_empty() { "" } else { " = " });
            format!("{leaf}{equals}{}L", number * number * number.signum())
        };
        format!("{{{}}}", ty.leaves.iter().map(value).collect::<Vec<_>>().join(", "))
    }
}

/// Statements that print each scalar of an object, after a label.
pub fn print(label: &str, object: &str, ty: &Type) -> String {
    let line = |leaf| format!("printf(\"{label} {object}{leaf} %ld\\n\", (long){object}{leaf});\n");
    ty.leaves.iter().map(line).collect()
}
