//! Text that is read in place of the screen: help, or the findings in full.

use lltop_model::text::printable;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use textwrap::{Options, WordSplitter};

use crate::keys::{self, Binding, Movement};
use crate::style::{self, ACCENT, HEADING, PLAIN};

/// Words that wrap, with a lead-in that they hang from.
#[derive(Debug, Clone, Default)]
pub struct Paragraph {
    lead: Span<'static>,
    words: String,
    style: Style,
}

impl Paragraph {
    pub fn new(words: impl Into<String>, style: Style) -> Self {
        Self {
            lead: Span::default(),
            words: words.into(),
            style,
        }
    }

    pub fn led_by(self, lead: impl AsRef<str>, style: Style) -> Self {
        Self {
            lead: style::span(lead, style),
            ..self
        }
    }

    /// A term of the help, and what it means.
    pub fn term(term: &str, meaning: impl Into<String>) -> Self {
        Self::new(meaning, PLAIN).led_by(format!("  {term:<19} "), ACCENT)
    }

    pub fn lines(&self, width: u16) -> Vec<Line<'static>> {
        let indent = self.lead.width();
        let room = usize::from(width).saturating_sub(indent).max(1);
        let words = printable(&self.words);
        let wrapped = textwrap::wrap(
            &words,
            Options::new(room).word_splitter(WordSplitter::NoHyphenation),
        );
        let leads =
            std::iter::once(self.lead.clone()).chain(std::iter::repeat(" ".repeat(indent).into()));
        leads
            .zip(wrapped)
            .map(|(lead, words)| {
                Line::from(vec![lead, Span::styled(words.into_owned(), self.style)])
            })
            .collect()
    }

    /// At most `most` lines; the last ends in `~` if there is more.
    pub fn first_lines(&self, width: u16, most: usize) -> Vec<Line<'static>> {
        let mut lines = self.lines(width);
        if lines.len() > most {
            lines.truncate(most);
            if let Some(last) = lines.last_mut() {
                last.push_span(Span::styled(" ~", self.style));
            }
        }
        lines
    }
}

#[derive(Debug)]
pub(crate) struct Page {
    paragraphs: Vec<Paragraph>,
    top: usize,
    /// As last drawn.
    height: usize,
    last_top: usize,
}

impl Page {
    pub fn new(paragraphs: Vec<Paragraph>) -> Self {
        Self {
            paragraphs,
            top: 0,
            height: 0,
            last_top: usize::MAX,
        }
    }

    pub fn help(own: &[Binding], glossary: Vec<Paragraph>) -> Self {
        let sections: [(&str, [&[Binding]; 2]); 3] = [
            ("Keys", [keys::LOOKING, own]),
            ("Time", [keys::TIME, &[]]),
            ("Program", [keys::PROGRAM, keys::CONTROL]),
        ];
        let mut paragraphs = Vec::new();
        for (title, tables) in sections {
            paragraphs.push(Paragraph::new(title, HEADING));
            let bindings = tables.into_iter().flatten();
            paragraphs.extend(bindings.map(|binding| Paragraph::term(binding.label, binding.help)));
        }
        paragraphs.extend(glossary);
        Self::new(paragraphs)
    }

    pub fn scroll(&mut self, movement: Movement) {
        self.top = movement.apply(self.top, self.height, self.last_top);
    }

    pub fn has_more(&self) -> bool {
        self.top < self.last_top
    }

    pub fn draw(&mut self, mut area: Rect, buffer: &mut Buffer) {
        let lines = Vec::from_iter(
            self.paragraphs
                .iter()
                .flat_map(|paragraph| paragraph.lines(area.width)),
        );
        self.height = area.height.into();
        self.last_top = lines.len().saturating_sub(self.height);
        self.top = self.top.min(self.last_top);
        style::put_top(buffer, &mut area, lines.into_iter().skip(self.top));
    }
}
