//! A set of nodes, by their index.

/// The words of a bit set that have held a node, each with its place, in order. Most episodes
/// have a few nodes out of thousands.
#[derive(Debug, Clone, Default)]
pub(super) struct Nodes(Vec<(usize, u64)>);

impl Nodes {
    fn find(&self, place: usize) -> Result<usize, usize> {
        self.0.binary_search_by_key(&place, |&(place, _)| place)
    }

    fn set(&mut self, place: usize, bits: u64) {
        match self.find(place) {
            Ok(at) => self.0[at].1 |= bits,
            Err(at) => self.0.insert(at, (place, bits)),
        }
    }

    fn clear(&mut self, place: usize, bits: u64) {
        if let Ok(at) = self.find(place) {
            self.0[at].1 &= !bits;
        }
    }

    pub fn insert(&mut self, node: usize) {
        self.set(node / 64, 1 << (node % 64));
    }

    pub fn take(&mut self, node: usize) {
        self.clear(node / 64, 1 << (node % 64));
    }

    pub fn add(&mut self, other: &Self) {
        for &(place, bits) in &other.0 {
            self.set(place, bits);
        }
    }

    pub fn remove(&mut self, other: &Self) {
        for &(place, bits) in &other.0 {
            self.clear(place, bits);
        }
    }

    pub fn len(&self) -> usize {
        let counts = self.0.iter().map(|(_, bits)| bits.count_ones() as usize);
        counts.sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|&(place, bits)| {
            let set = (0..64).filter(move |bit| bits >> bit & 1 == 1);
            set.map(move |bit| place * 64 + bit)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(nodes: &[usize]) -> Nodes {
        let mut set = Nodes::default();
        nodes.iter().for_each(|&node| set.insert(node));
        set
    }

    #[test]
    fn nodes_far_apart_come_and_go() {
        let mut set = of(&[49_999, 64, 3, 63, 64]);
        set.add(&of(&[700, 3]));
        set.remove(&of(&[63, 9000]));
        set.take(64);
        assert_eq!(Vec::from_iter(set.iter()), [3, 700, 49_999]);
        assert_eq!(set.len(), 3);
    }
}
