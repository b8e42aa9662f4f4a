//! The parts of a document, which each format can draw.

use serde::Serialize;

/// All text is prose, in which backticks mark code, except that of `Code`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ReportBlock"))]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum Block {
    /// Its depth is from 1 to 4.
    Heading {
        depth: u8,
        text: String,
    },
    Paragraph {
        text: String,
    },
    List {
        items: Vec<Item>,
    },
    /// The first cell of each row is its title.
    Table {
        head: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Chart {
        title: String,
        bars: Vec<Bar>,
    },
    Code {
        text: String,
    },
    /// Code, with what there is to say about it at its side if there is room.
    Commented {
        code: String,
        comments: Vec<Block>,
    },
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ReportItem"))]
pub struct Item {
    /// In bold, before the text.
    pub lead: Option<String>,
    pub text: String,
    /// In small print, after it.
    pub aside: Option<String>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ReportBar"))]
pub struct Bar {
    pub label: String,
    /// Of the longest bar.
    pub percent: u8,
    pub value: String,
}

pub fn heading(depth: u8, text: impl Into<String>) -> Block {
    Block::Heading { depth, text: text.into() }
}

pub fn paragraph(text: impl Into<String>) -> Block {
    Block::Paragraph { text: text.into() }
}

pub fn plain_item(text: impl Into<String>) -> Item {
    Item { text: text.into(), ..Item::default() }
}

pub fn bullets(items: impl IntoIterator<Item = Item>) -> Option<Block> {
    let items: Vec<Item> = items.into_iter().collect();
    (!items.is_empty()).then_some(Block::List { items })
}
