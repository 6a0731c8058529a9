//! A page of text that replaces the screen: the help, or the full findings.

use lltop_model::text::printable;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use textwrap::{Options, WordSplitter};

use crate::keys::{self, Binding, Movement};
use crate::style::{self, ACCENT, HEADING, PLAIN};

/// Text that wraps, with a hanging indent after an optional prefix.
#[derive(Debug, Clone, Default)]
pub struct Paragraph {
    lead: Span<'static>,
    words: String,
    style: Style,
    /// What its later lines start with, after the width of `lead`.
    hanging: &'static str,
    /// It starts an item that can be selected.
    is_item: bool,
}

impl Paragraph {
    pub(crate) fn new(words: impl Into<String>, style: Style) -> Self {
        Self {
            lead: Span::default(),
            words: words.into(),
            style,
            hanging: "",
            is_item: false,
        }
    }

    pub(crate) fn selectable(self) -> Self {
        Self {
            is_item: true,
            ..self
        }
    }

    pub(crate) fn hanging(self, hanging: &'static str) -> Self {
        Self { hanging, ..self }
    }

    pub(crate) fn with_prefix(self, lead: impl AsRef<str>, style: Style) -> Self {
        Self {
            lead: style::span(lead, style),
            ..self
        }
    }

    /// A term of the help, and what it means.
    pub(crate) fn term(term: &str, meaning: impl Into<String>) -> Self {
        Self::new(meaning, PLAIN).with_prefix(format!("  {term:<19} "), ACCENT)
    }

    pub(crate) fn lines(&self, width: u16) -> Vec<Line<'static>> {
        let indent = self.lead.width();
        let room = usize::from(width).saturating_sub(indent).max(1);
        let words = printable(&self.words);
        let wrapped = textwrap::wrap(
            &words,
            Options::new(room)
                .subsequent_indent(self.hanging)
                .word_splitter(WordSplitter::NoHyphenation),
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

    /// At most `max_lines` lines; the last ends in `~` if there is more.
    pub(crate) fn first_lines(&self, width: u16, max_lines: usize) -> Vec<Line<'static>> {
        let mut lines = self.lines(width);
        if lines.len() > max_lines {
            lines.truncate(max_lines);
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
    /// The first line of each item, as last drawn.
    item_lines: Vec<usize>,
    selected: usize,
}

impl Page {
    pub(crate) fn new(paragraphs: Vec<Paragraph>) -> Self {
        Self {
            paragraphs,
            top: 0,
            height: 0,
            last_top: usize::MAX,
            item_lines: Vec::new(),
            selected: 0,
        }
    }

    pub(crate) fn help(own: &[Binding], glossary: Vec<Paragraph>) -> Self {
        let sections: [(&str, [&[Binding]; 2]); 3] = [
            ("Keys", [keys::NAVIGATION, own]),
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

    /// The number of the selected item, if the page has items.
    pub(crate) fn selected(&self) -> Option<usize> {
        let has_items = self.paragraphs.iter().any(|it| it.is_item);
        has_items.then_some(self.selected)
    }

    /// An arrow key selects the next item if that is in view, and otherwise scrolls.
    pub(crate) fn scroll(&mut self, movement: Movement) {
        let is_in_view = |top: usize, item: &usize| {
            let line = self.item_lines.get(*item);
            line.is_some_and(|line| (top..top + self.height).contains(line))
        };
        let next = match movement {
            Movement::Lines(by) => self.selected.checked_add_signed(by),
            _ => None,
        };
        if !next.is_some_and(|next| is_in_view(self.top, &next)) {
            self.top = movement.apply(self.top, self.height, self.last_top);
        }
        let mut candidates = next
            .into_iter()
            .chain([self.selected])
            .chain(0..self.item_lines.len());
        self.selected = candidates
            .find(|item| is_in_view(self.top, item))
            .unwrap_or(self.selected);
    }

    pub(crate) fn has_more(&self) -> bool {
        self.top < self.last_top
    }

    pub(crate) fn draw(&mut self, mut area: Rect, buffer: &mut Buffer) {
        let mut lines = Vec::new();
        self.item_lines.clear();
        for paragraph in &self.paragraphs {
            self.item_lines
                .extend(paragraph.is_item.then_some(lines.len()));
            lines.extend(paragraph.lines(area.width));
        }
        if let Some(line) = self
            .item_lines
            .get(self.selected)
            .and_then(|&at| lines.get_mut(at))
        {
            style::select(line);
        }
        self.height = area.height.into();
        self.last_top = lines.len().saturating_sub(self.height);
        self.top = self.top.min(self.last_top);
        style::put_top(buffer, &mut area, lines.into_iter().skip(self.top));
    }
}
