//! The web configuration file of Prometheus's exporter toolkit.
//!
//! A setting that lltop does not support is an error, because ignoring it could leave the exporter
//! more open than the file says.

mod error;
mod tls;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use axum::http::{HeaderMap, HeaderName};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio_rustls::rustls::ServerConfig;

pub use self::error::WebConfigError;
use self::tls::TlsSettings;

/// The headers that the toolkit allows, and their values where it limits them.
const HEADERS: [(&str, &[&str]); 5] = [
    ("Content-Security-Policy", &[]),
    ("Strict-Transport-Security", &[]),
    ("X-Content-Type-Options", &["nosniff"]),
    ("X-Frame-Options", &["deny", "sameorigin"]),
    ("X-XSS-Protection", &[]),
];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    tls_server_config: Option<TlsSettings>,
    http_server_config: Option<HttpSettings>,
    basic_auth_users: Option<BTreeMap<String, String>>,
    rate_limit: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct HttpSettings {
    /// Clients fall back to HTTP/1.1, which is all that lltop speaks.
    #[serde(rename = "http2")]
    _http2: Option<bool>,
    headers: Option<BTreeMap<String, String>>,
}

/// A web configuration that has been checked. The default is plain HTTP without passwords.
#[derive(Default)]
pub struct WebConfig {
    pub tls: Option<Arc<ServerConfig>>,
    pub needs_client_certificate: bool,
    /// The bcrypt hash of each user's password.
    pub users: BTreeMap<String, String>,
    pub headers: HeaderMap,
}

impl WebConfig {
    /// Reads the file, and the certificates and keys that it names.
    pub fn load(path: &Path) -> Result<Self, WebConfigError> {
        let text = std::fs::read_to_string(path).map_err(WebConfigError::Open)?;
        Self::parse(&text, path.parent().unwrap_or(Path::new(".")))
    }

    /// Relative paths start at `directory`.
    fn parse(text: &str, directory: &Path) -> Result<Self, WebConfigError> {
        // A snippet of the file could put a private key into the log.
        let settings = serde_saphyr::from_str::<Option<Settings>>(text)
            .map_err(|error| WebConfigError::Syntax(error.without_snippet().to_string()))?
            .unwrap_or_default();
        if settings.rate_limit.is_some() {
            let advice = "remove it, or limit requests in a proxy";
            return Err(WebConfigError::UnsupportedSetting("rate_limit", advice));
        }
        let users = settings.basic_auth_users.unwrap_or_default();
        for (user, hash) in &users {
            let parts = hash.parse::<bcrypt::HashParts>();
            if !parts.is_ok_and(|it| (4..=31).contains(&it.get_cost())) {
                return Err(WebConfigError::NotBcrypt(user.clone()));
            }
        }
        let tls = settings.tls_server_config.unwrap_or_default();
        let http = settings.http_server_config.unwrap_or_default();
        Ok(Self {
            tls: tls.build(directory)?,
            needs_client_certificate: tls.needs_client_certificate(),
            users,
            headers: parse_headers(http.headers.unwrap_or_default())?,
        })
    }

    /// Whether every client must prove who it is.
    pub fn authenticates(&self) -> bool {
        self.needs_client_certificate || !self.users.is_empty()
    }
}

fn parse_headers(listed: BTreeMap<String, String>) -> Result<HeaderMap, WebConfigError> {
    let mut headers = HeaderMap::new();
    for (name, value) in listed.iter().filter(|(_, value)| !value.is_empty()) {
        let Some(&(name, values)) = HEADERS.iter().find(|(known, _)| known == name) else {
            let known = HEADERS.map(|(name, _)| name);
            return Err(WebConfigError::unsupported("headers", name, &known));
        };
        if !values.is_empty() && !values.contains(&value.as_str()) {
            return Err(WebConfigError::unsupported(name, value, values));
        }
        let header = name.parse::<HeaderName>().ok().zip(value.parse().ok());
        let (name, value) = header.ok_or(WebConfigError::HeaderValue(name))?;
        headers.insert(name, value);
    }
    Ok(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<WebConfig, WebConfigError> {
        WebConfig::parse(text, Path::new("/no-such-directory"))
    }

    #[test]
    fn a_file_without_settings_means_plain_http() {
        for text in ["", "# nothing\n", "tls_server_config:\nbasic_auth_users:\n"] {
            let config = parse(text).unwrap();
            assert!(config.tls.is_none() && !config.authenticates(), "{text}");
        }
    }

    #[test]
    fn no_setting_is_ignored() {
        let tls = |setting| format!("tls_server_config: {{{setting}}}");
        for (text, named) in [
            ("basic_auth_user: {a: b}".into(), "basic_auth_user"),
            ("basic_auth_users: {alice: secret}".into(), "bcrypt"),
            ("rate_limit: {interval: 1s, burst: 2}".into(), "rate_limit"),
            (
                "http_server_config: {headers: {Server: x}}".into(),
                "Server",
            ),
            (tls("client_allowed_sans: [a]"), "client_allowed_sans"),
            (tls("client_auth_type: RequireAnyClientCert"), "RequireAny"),
            (tls("client_ca_file: ca.pem"), "client_auth_type"),
            (tls("min_version: TLS10"), "TLS10"),
            (tls("min_version: TLS13"), "cert_file"),
            (tls("min_version: TLS13, max_version: TLS12"), "max_version"),
            (tls("cipher_suites: [TLS_RSA_WITH_RC4_128_SHA]"), "RC4"),
            (tls("curve_preferences: [CurveP521]"), "CurveP521"),
            (tls("cert_file: c.pem"), "/no-such-directory/c.pem"),
            (tls("key: secret, crl_file: x"), "crl_file"),
        ] {
            let message = parse(&text).err().expect(&text).to_string();
            assert!(message.contains(named), "{text}: {message}");
            assert!(!message.contains("secret"), "{message}");
        }
    }
}
