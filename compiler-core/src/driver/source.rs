//! A text to compile, and its language.

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub language: Language,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Toy,
    C,
    /// The IR's own text form.
    Ir,
    /// x86-64, in AT&T or Intel syntax.
    Assembly,
}

impl Language {
    pub const ALL: &[Language] = &[Language::Toy, Language::C, Language::Ir, Language::Assembly];

    /// Its files' extension, and its name for `-x`.
    pub fn extension(self) -> &'static str {
        match self {
            Language::Toy => "toy",
            Language::C => "c",
            Language::Ir => "ir",
            Language::Assembly => "s",
        }
    }

    pub fn from_extension(extension: &str) -> Option<Language> {
        // `.S` is assembly that needs the C preprocessor, whose lines would pass for comments.
        let mut all = Language::ALL.iter().copied().filter(|_| extension != "S");
        all.find(|it| it.extension().eq_ignore_ascii_case(extension))
    }
}
