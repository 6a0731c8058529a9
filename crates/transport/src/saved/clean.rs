//! Removes, in place, the characters that terminals, editors and browsers add to text.

use memchr::memchr2;

const ESCAPE: u8 = 0x1b;
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Cleans whole lines and returns their new length. `after_return` tracks a CRLF that is split
/// between two chunks.
pub(super) fn clean(text: &mut [u8], after_return: &mut bool) -> usize {
    let length = drop_terminal_codes(text, after_return);
    drop_invisibles(&mut text[..length])
}

/// Replaces the no-break spaces of text copied from web pages, and removes the byte order marks
/// that `cat` leaves where it joins files.
fn drop_invisibles(text: &mut [u8]) -> usize {
    let (mut from, mut to) = (0, 0);
    loop {
        let rest = &text[from..];
        let plain = memchr2(NO_BREAK_SPACE[0], BYTE_ORDER_MARK[0], rest).unwrap_or(rest.len());
        if from != to {
            text.copy_within(from..from + plain, to);
        }
        (from, to) = (from + plain, to + plain);
        let (length, kept) = match &text[from..] {
            [] => return to,
            rest if rest.starts_with(NO_BREAK_SPACE) => (NO_BREAK_SPACE.len(), Some(b' ')),
            rest if rest.starts_with(BYTE_ORDER_MARK) => (BYTE_ORDER_MARK.len(), None),
            [byte, ..] => (1, Some(*byte)),
        };
        from += length;
        if let Some(byte) = kept {
            text[to] = byte;
            to += 1;
        }
    }
}

/// Removes escape sequences, converts every line ending to `\n`, and returns the new length.
pub(crate) fn drop_terminal_codes(text: &mut [u8], after_return: &mut bool) -> usize {
    let (mut from, mut to) = (0, 0);
    loop {
        if *after_return && text.get(from) == Some(&b'\n') {
            from += 1;
            *after_return = false;
        }
        let plain = memchr2(b'\r', ESCAPE, &text[from..]).unwrap_or(text.len() - from);
        if from != to {
            text.copy_within(from..from + plain, to);
        }
        *after_return &= plain == 0;
        (from, to) = (from + plain, to + plain);
        match text.get(from) {
            None => return to,
            Some(&ESCAPE) => from += escape_length(&text[from..]),
            Some(_) => {
                if !*after_return {
                    text[to] = b'\n';
                    to += 1;
                }
                *after_return = true;
                from += 1;
            }
        }
    }
}

/// The length of the ECMA-48 sequence at the start of `text`. Unlike a terminal's parser, this
/// never consumes a tab, a line ending or a non-ASCII byte of a job ID.
fn escape_length(text: &[u8]) -> usize {
    let up_to_final = |from: usize, lowest_final: u8| {
        let end = from
            + text[from..]
                .iter()
                .take_while(|byte| (0x20..lowest_final).contains(byte))
                .count();
        end + usize::from(
            text.get(end)
                .is_some_and(|byte| (lowest_final..0x7f).contains(byte)),
        )
    };
    match text.get(1) {
        Some(b'[') => up_to_final(2, 0x40),
        // A window title, which shell prompts set. It ends at BEL, or at the ESC of a terminator.
        Some(b']') => {
            let end = 2 + text[2..].iter().take_while(|&&byte| byte >= 0x20).count();
            end + usize::from(text.get(end) == Some(&0x07))
        }
        _ => up_to_final(1, 0x30),
    }
}
