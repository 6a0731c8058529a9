//! ClusterShell's node groups.

#[derive(Default)]
pub struct Groups {}

impl Groups {
    pub fn names(&mut self, _source: Option<&str>) -> Result<Vec<String>, String> {
        Err("node groups are not read yet".into())
    }

    pub fn members(&mut self, source: Option<&str>, _group: &str) -> Result<Vec<String>, String> {
        self.names(source)
    }
}
