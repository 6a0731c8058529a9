//! What can be wrong with a web configuration. No message quotes a key or a password.

use std::io;
use std::path::PathBuf;

use tokio_rustls::rustls;
use tokio_rustls::rustls::server::VerifierBuilderError;

/// Why a web configuration cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum WebConfigError {
    /// The file itself cannot be read.
    #[error("{0}")]
    Open(io::Error),
    /// It is not YAML, or has an unknown setting. The text is the parser's message.
    #[error("{0}")]
    Syntax(String),
    /// A setting that lltop cannot enforce, and what to do instead.
    #[error("lltop does not support {0}; {1}")]
    UnsupportedSetting(&'static str, &'static str),
    /// A setting has a value that lltop cannot enforce.
    #[error("lltop does not support '{value}' in {setting}; it supports {supported}")]
    UnsupportedValue {
        /// Its name in the file.
        setting: &'static str,
        /// What the file says.
        value: String,
        /// The values that would work, as a list.
        supported: String,
    },
    /// The password of this user is not hashed.
    #[error(
        "basic_auth_users: the password of '{0}' is not a bcrypt hash; make one with `htpasswd -nBC 10 USER`"
    )]
    NotBcrypt(String),
    /// The value of this header has characters that HTTP does not allow.
    #[error("http_server_config: the value of {0} is not valid in an HTTP header")]
    HeaderValue(&'static str),
    /// No TLS version is left.
    #[error("min_version is above max_version")]
    VersionOrder,
    /// A client CA is given, but client certificates are not checked.
    #[error("a client CA has no effect without client_auth_type: RequireAndVerifyClientCert")]
    UnusedClientCa,
    /// This certificate or key is given twice, or not at all.
    #[error("set exactly one of {0} and {0}_file in tls_server_config")]
    NotExactlyOne(&'static str),
    /// A certificate or key file cannot be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    OpenPem(PathBuf, io::Error),
    /// This setting holds no certificate.
    #[error("the {0} is not a certificate in PEM format")]
    NotCertificate(&'static str),
    /// The key cannot be parsed.
    #[error("the key is not an unencrypted private key in PEM format")]
    NotKey,
    /// The key and the certificate do not work together.
    #[error("the key must match the certificate, which must be X.509 version 3: {0}")]
    KeyMismatch(rustls::Error),
    /// The versions, ciphers or client CA were refused.
    #[error("tls_server_config: {0}")]
    Tls(#[from] rustls::Error),
    /// Client certificates cannot be verified with this CA.
    #[error("client_ca: {0}")]
    Verifier(#[from] VerifierBuilderError),
    /// The file has changed in a way that would surprise the clients of a running exporter.
    #[error("it now turns TLS on or off, or authentication off, which needs a restart")]
    NeedsRestart,
}

impl WebConfigError {
    pub(super) fn unsupported(setting: &'static str, value: &str, supported: &[&str]) -> Self {
        Self::UnsupportedValue {
            setting,
            value: value.to_owned(),
            supported: supported.join(", "),
        }
    }
}
