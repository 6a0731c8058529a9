//! `health_check`, which describes a node's own devices and says nothing about reaching others.

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Health<'a> {
    pub says_healthy: bool,
    pub says_unhealthy: bool,
    pub lbug: bool,
    pub unhealthy_devices: Vec<&'a str>,
}

/// Compares whole lines, since every bad answer holds the word "healthy" too.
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
