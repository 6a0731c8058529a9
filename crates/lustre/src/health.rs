//! Parses `health_check`. It covers only a node's own devices, not its connections to other nodes.

/// The lines found in a node's `health_check`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Health<'a> {
    /// There is a `healthy` line.
    pub says_healthy: bool,
    /// There is a `NOT HEALTHY` line.
    pub says_unhealthy: bool,
    /// There is an `LBUG` line: an internal assertion has failed since the node booted.
    pub lbug: bool,
    /// The devices that are reported as unhealthy.
    pub unhealthy_devices: Vec<&'a str>,
}

/// Parses the file. Whole lines are compared, because "unhealthy" also contains "healthy".
pub fn parse(text: &str) -> Health<'_> {
    let mut health = Health::default();
    for line in text.lines().map(str::trim) {
        match line {
            "healthy" => health.says_healthy = true,
            "NOT HEALTHY" => health.says_unhealthy = true,
            "LBUG" => health.lbug = true,
            _ => health.unhealthy_devices.extend(
                line.strip_prefix("device ")
                    .and_then(|rest| rest.strip_suffix(" reported unhealthy")),
            ),
        }
    }
    health
}

#[cfg(test)]
mod tests {
    #[test]
    fn unhealthy_is_not_healthy() {
        let health = super::parse("device fs-OST0012 reported unhealthy\nNOT HEALTHY\n");
        assert!(health.says_unhealthy && !health.says_healthy && !health.lbug);
        assert_eq!(health.unhealthy_devices, ["fs-OST0012"]);
    }
}
