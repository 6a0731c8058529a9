//! Operations, as small copyable ids. Names that a later Lustre adds get an id when first seen.

use std::fmt;
use std::sync::OnceLock;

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

/// The names that are not in [`KNOWN`], in the order of first use. A slot is written only once, so
/// reading takes no lock, and an [`Op`] stays one byte in the counters of every client and job.
static LEARNT: [OnceLock<Box<str>>; MAX_LEARNT] = [const { OnceLock::new() }; MAX_LEARNT];

/// A Lustre operation, such as `read` or `ldlm_enqueue`. The ids of names learnt at run time differ
/// between runs, so store and sort by [`Op::name`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(u8);

impl Op {
    /// A request for a lock (`ldlm_enqueue`).
    pub const ENQUEUE: Self = Self(0);
    /// A request to a lock's holder to release it (`ldlm_bl_callback`).
    pub const BLOCKING_CALLBACK: Self = Self(2);
    /// The grant of a lock that had to wait (`ldlm_cp_callback`).
    pub const COMPLETION_CALLBACK: Self = Self(3);
    /// A read of file data.
    pub const READ: Self = Self(6);
    /// A write of file data.
    pub const WRITE: Self = Self(7);
    /// An open of a file on an MDT.
    pub const OPEN: Self = Self(8);
    /// A close of a file on an MDT.
    pub const CLOSE: Self = Self(9);
    /// A request for a file's attributes, as `stat` makes.
    pub const GETATTR: Self = Self(10);
    /// A request for a target's free space and inodes.
    pub const STATFS: Self = Self(14);
    /// The removal of an object from an OST.
    pub const DESTROY: Self = Self(15);
    const OTHER: Self = Self(KNOWN.len() as u8 - 1);

    /// The operation with this name in Lustre's counters.
    pub fn named(name: &str) -> Self {
        if let Some(id) = KNOWN.iter().position(|(known, _)| *known == name) {
            return Self(id as u8);
        }
        LEARNT
            .iter()
            .position(|slot| **slot.get_or_init(|| name.into()) == *name)
            .map_or(Self::OTHER, |position| Self((KNOWN.len() + position) as u8))
    }

    /// The names that were learnt so far, in the order of their ids.
    pub fn learnt() -> Vec<&'static str> {
        LEARNT
            .iter()
            .map_while(|slot| Some(&**slot.get()?))
            .collect()
    }

    /// Lustre's name for it.
    pub fn name(self) -> &'static str {
        let id = usize::from(self.0);
        match KNOWN.get(id) {
            Some((name, _)) => name,
            None => LEARNT[id - KNOWN.len()].get().map_or("other", |name| name),
        }
    }

    /// The Python lltop's short name, or the whole name where it has none.
    pub fn abbreviation(self) -> &'static str {
        KNOWN
            .get(usize::from(self.0))
            .map_or_else(|| self.name(), |(_, short)| short)
    }

    /// Whether it is a read or a write.
    pub fn is_io(self) -> bool {
        self == Self::READ || self == Self::WRITE
    }

    /// Whether it is a request or callback of the lock manager.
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
            "ldlm_enqueue ldlm_bl_callback ldlm_cp_callback read write open close getattr statfs destroy other"
        );
        assert!(Op::named("ldlm_convert").is_lock());
    }

    #[test]
    fn threads_that_meet_new_names_together_agree_on_their_ids() {
        let names = ["race_a", "race_b", "race_c", "race_d"];
        let threads = [(); 4].map(|()| std::thread::spawn(move || names.map(Op::named)));
        for thread in threads {
            let ops = thread.join().unwrap();
            assert_eq!((ops, ops.map(Op::name)), (names.map(Op::named), names));
        }
    }

    #[test]
    fn a_new_name_keeps_its_id_and_is_not_a_lock() {
        let op = Op::named("future_op");
        assert_eq!(
            (op, op.abbreviation(), op.is_lock()),
            (Op::named("future_op"), "future_op", false)
        );
    }
}
