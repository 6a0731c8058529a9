//! The map as JSON has it. The tables are drawn from the same document.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct MapDocument<'a> {
    pub schema: u32,
    pub fs: &'a str,
    pub mount: String,
    pub servers: Vec<ServerEntry<'a>>,
    pub targets: Vec<TargetEntry<'a>>,
}

#[derive(Debug, Serialize)]
pub struct ServerEntry<'a> {
    pub name: &'a str,
    pub host: Option<&'a str>,
    pub nids: &'a [String],
    pub standby: bool,
    pub targets: Vec<&'a str>,
}

#[derive(Debug, Serialize)]
pub struct TargetEntry<'a> {
    pub name: &'a str,
    pub kind: &'static str,
    pub index: u16,
    pub server: Option<&'a str>,
    pub partners: Option<&'a [String]>,
    pub state: Option<&'static str>,
    pub import_state: Option<&'a str>,
    #[serde(skip)]
    pub deactivated: bool,
    pub pools: Option<Vec<&'a str>>,
    pub total_bytes: Option<u64>,
    pub used_bytes: Option<u64>,
    pub available_bytes: Option<u64>,
    pub fill: Option<f64>,
}
