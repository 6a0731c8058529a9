//! Parses the text or YAML of `lfs getdirstripe`, which lists the MDTs that hold a directory's
//! entries.

use super::pairs::pairs;

/// How a directory is striped over MDTs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DirStripes {
    /// The number of stripes, or 0 if the directory is not striped.
    pub stripe_count: i32,
    /// The hash function that assigns entries to stripes.
    pub hash: Option<String>,
    /// The MDT indexes in stripe order. A directory that is not striped has one, and a default
    /// layout (`-D`) has none.
    pub mdts: Vec<u32>,
}

/// Parses the first directory in `text`, if there is one.
pub fn parse(text: &str) -> Option<DirStripes> {
    let mut found: Option<DirStripes> = None;
    let mut first_mdt = None;
    'lines: for line in text.lines() {
        for (key, value) in pairs(line) {
            match (key, &mut found) {
                ("lmv_stripe_count", Some(_)) => break 'lines,
                ("lmv_stripe_count", None) => {
                    found = Some(DirStripes {
                        stripe_count: value.parse().ok()?,
                        ..DirStripes::default()
                    });
                }
                ("lmv_stripe_offset", _) => first_mdt = value.parse::<u32>().ok(),
                ("lmv_hash_type", Some(dir)) if value != "none" => dir.hash = Some(value.into()),
                ("l_mdt_idx", Some(dir)) => dir.mdts.extend(value.parse::<u32>()),
                _ => {}
            }
        }
        let mut words = line.split_whitespace();
        if let (Some(dir), Some(index), Some(fid)) = (&mut found, words.next(), words.next())
            && fid.starts_with("[0x")
        {
            dir.mdts.extend(index.parse::<u32>());
        }
    }
    let mut dir = found?;
    if dir.mdts.is_empty() && dir.stripe_count == 0 {
        dir.mdts.extend(first_mdt);
    }
    Some(dir)
}
