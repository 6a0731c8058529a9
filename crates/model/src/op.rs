//! Operations, as small copyable ids. Names that a later Lustre adds get an id when first seen.

use std::fmt;
use std::sync::{Mutex, PoisonError};

/// Name and abbreviation. The six lock operations come first.
const KNOWN: &[(&str, &str)] = &[
    ("ldlm_enqueue", "enq"),
    ("ldlm_cancel", "cxl"),
    ("ldlm_bl_callback", "blc"),
    ("ldlm_cp_callback", "cpc"),
    ("ldlm_gl_callback", "glc"),
    ("ldlm_convert", "cvt"),
    ("read", "r"),
    ("write", "w"),
    ("open", "op"),
    ("close", "cl"),
    ("getattr", "ga"),
    ("setattr", "sa"),
    ("mknod", "mk"),
    ("unlink", "un"),
    ("statfs", "st"),
    ("destroy", "dy"),
    ("create", "cr"),
    ("get_info", "gi"),
    ("prealloc", "pa"),
    ("punch", "pu"),
    ("sync", "sy"),
    ("other", "other"),
];

/// Past this many names, the rest count as `other`, so that garbage cannot fill the memory.
const MAX_LEARNT: usize = 200;

static LEARNT: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());

/// Ids of learnt names differ between runs: store and sort by [`Op::name`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(u8);

impl Op {
    pub const ENQUEUE: Self = Self(0);
    pub const CANCEL: Self = Self(1);
    pub const BLOCKING_CALLBACK: Self = Self(2);
    pub const COMPLETION_CALLBACK: Self = Self(3);
    pub const READ: Self = Self(6);
    pub const WRITE: Self = Self(7);
    pub const OPEN: Self = Self(8);
    pub const CLOSE: Self = Self(9);
    pub const GETATTR: Self = Self(10);
    pub const STATFS: Self = Self(14);
    pub const DESTROY: Self = Self(15);
    const OTHER: Self = Self(KNOWN.len() as u8 - 1);

    pub fn named(name: &str) -> Self {
        if let Some(id) = KNOWN.iter().position(|(known, _)| *known == name) {
            return Self(id as u8);
        }
        let mut learnt = LEARNT.lock().unwrap_or_else(PoisonError::into_inner);
        let position = match learnt.iter().position(|known| *known == name) {
            Some(position) => position,
            None if learnt.len() == MAX_LEARNT => return Self::OTHER,
            None => {
                learnt.push(name.to_owned().leak());
                learnt.len() - 1
            }
        };
        Self((KNOWN.len() + position) as u8)
    }

    /// The names that were learnt so far, in the order of their ids.
    pub fn learnt() -> Vec<&'static str> {
        LEARNT
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub fn name(self) -> &'static str {
        let id = usize::from(self.0);
        match KNOWN.get(id) {
            Some((name, _)) => name,
            None => LEARNT.lock().unwrap_or_else(PoisonError::into_inner)[id - KNOWN.len()],
        }
    }

    /// The Python lltop's short name, or the whole name where it has none.
    pub fn abbreviation(self) -> &'static str {
        KNOWN
            .get(usize::from(self.0))
            .map_or_else(|| self.name(), |(_, short)| short)
    }

    pub fn is_io(self) -> bool {
        self == Self::READ || self == Self::WRITE
    }

    pub fn is_lock(self) -> bool {
        self < Self::READ
    }

    /// Every (abbreviation, name), sorted by abbreviation, for help texts.
    pub fn abbreviations() -> Vec<(&'static str, &'static str)> {
        let mut pairs: Vec<_> = KNOWN
            .iter()
            .filter(|(name, short)| name != short)
            .map(|&(name, short)| (short, name))
            .collect();
        pairs.sort_unstable();
        pairs
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::Op;

    #[test]
    fn constants_match_their_names() {
        let constants = [
            Op::ENQUEUE,
            Op::CANCEL,
            Op::BLOCKING_CALLBACK,
            Op::COMPLETION_CALLBACK,
            Op::READ,
            Op::WRITE,
            Op::OPEN,
            Op::CLOSE,
            Op::GETATTR,
            Op::STATFS,
            Op::DESTROY,
            Op::OTHER,
        ];
        assert_eq!(
            constants.map(Op::name).join(" "),
            "ldlm_enqueue ldlm_cancel ldlm_bl_callback ldlm_cp_callback read write open close getattr statfs destroy other"
        );
        assert!(Op::named("ldlm_convert").is_lock());
    }

    #[test]
    fn a_new_name_keeps_its_id_and_is_no_lock() {
        let op = Op::named("future_op");
        assert_eq!(
            (op, op.abbreviation(), op.is_lock()),
            (Op::named("future_op"), "future_op", false)
        );
    }
}
