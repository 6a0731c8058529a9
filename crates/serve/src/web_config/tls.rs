//! `tls_server_config`, as a configuration of rustls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use tokio_rustls::rustls::crypto::ring::{self, kx_group};
use tokio_rustls::rustls::crypto::{CryptoProvider, SupportedKxGroup};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::version::{TLS12, TLS13};
use tokio_rustls::rustls::{
    RootCertStore, ServerConfig, SupportedCipherSuite, SupportedProtocolVersion,
};

use super::error::WebConfigError;

const REQUIRED: &str = "RequireAndVerifyClientCert";
const OPTIONAL: &str = "VerifyClientCertIfGiven";

/// The settings as they are written in the file.
#[derive(Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsSettings {
    cert: Option<String>,
    cert_file: Option<PathBuf>,
    key: Option<String>,
    key_file: Option<PathBuf>,
    client_ca: Option<String>,
    client_ca_file: Option<PathBuf>,
    client_auth_type: Option<String>,
    client_allowed_sans: Option<Vec<String>>,
    min_version: Option<String>,
    max_version: Option<String>,
    cipher_suites: Option<Vec<String>>,
    prefer_server_cipher_suites: Option<bool>,
    curve_preferences: Option<Vec<String>>,
}

impl TlsSettings {
    /// Whether a client without a valid certificate is refused.
    pub fn needs_client_certificate(&self) -> bool {
        self.client_auth_type.as_deref() == Some(REQUIRED)
    }

    /// `None` if nothing is set.
    pub fn build(&self, directory: &Path) -> Result<Option<Arc<ServerConfig>>, WebConfigError> {
        if *self == Self::default() {
            return Ok(None);
        }
        let provider = Arc::new(self.provider()?);
        let verifier = self.verifier(directory, provider.clone())?;
        let versions = self.versions()?;
        let chain = certificates(
            "cert",
            &pem("cert", &self.cert, &self.cert_file, directory)?,
        )?;
        let key = PrivateKeyDer::from_pem_slice(&pem("key", &self.key, &self.key_file, directory)?)
            .map_err(|_| WebConfigError::NotKey)?;
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&versions)?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .map_err(WebConfigError::KeyMismatch)?;
        config.ignore_client_order = self.prefer_server_cipher_suites.unwrap_or(true);
        config.alpn_protocols = vec![b"http/1.1".into(), b"http/1.0".into()];
        // Each connection has a new configuration, so no session could be resumed.
        config.send_tls13_tickets = 0;
        Ok(Some(Arc::new(config)))
    }

    fn versions(&self) -> Result<Vec<&'static SupportedProtocolVersion>, WebConfigError> {
        let position = |setting, name: &Option<String>, default| match name.as_deref() {
            None => Ok(default),
            Some("TLS12") => Ok(0),
            Some("TLS13") => Ok(1),
            Some(other) => Err(WebConfigError::unsupported(
                setting,
                other,
                &["TLS12", "TLS13"],
            )),
        };
        let (min, max) = (
            position("min_version", &self.min_version, 0)?,
            position("max_version", &self.max_version, 1)?,
        );
        if min > max {
            return Err(WebConfigError::VersionOrder);
        }
        Ok([&TLS12, &TLS13][min..=max].to_vec())
    }

    fn provider(&self) -> Result<CryptoProvider, WebConfigError> {
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but is far smaller to build"
        )]
        let mut provider = ring::default_provider();
        let suites = Vec::from_iter(provider.cipher_suites.iter().map(|&suite| {
            let name = suite.suite().as_str().unwrap_or_default();
            (name.replace("TLS13_", "TLS_"), suite)
        }));
        if let Some(mut chosen) = choose("cipher_suites", &self.cipher_suites, &suites)? {
            // As in Go, a list for TLS 1.2 leaves TLS 1.3 as it is.
            let is_new = |suite: &SupportedCipherSuite| suite.tls13().is_some();
            if !chosen.iter().any(is_new) {
                chosen.extend(provider.cipher_suites.iter().copied().filter(is_new));
            }
            provider.cipher_suites = chosen;
        }
        let curves: [(_, &dyn SupportedKxGroup); 3] = [
            ("X25519".to_owned(), kx_group::X25519),
            ("CurveP256".to_owned(), kx_group::SECP256R1),
            ("CurveP384".to_owned(), kx_group::SECP384R1),
        ];
        if let Some(chosen) = choose("curve_preferences", &self.curve_preferences, &curves)? {
            provider.kx_groups = chosen;
        }
        Ok(provider)
    }

    fn verifier(
        &self,
        directory: &Path,
        provider: Arc<CryptoProvider>,
    ) -> Result<Arc<dyn ClientCertVerifier>, WebConfigError> {
        if self.client_allowed_sans.is_some() {
            let advice = "use a CA that signs only the allowed clients";
            return Err(WebConfigError::UnsupportedSetting(
                "client_allowed_sans",
                advice,
            ));
        }
        match self.client_auth_type.as_deref().unwrap_or_default() {
            "" | "NoClientCert" => {
                if self.client_ca.is_some() || self.client_ca_file.is_some() {
                    return Err(WebConfigError::UnusedClientCa);
                }
                return Ok(WebPkiClientVerifier::no_client_auth());
            }
            REQUIRED | OPTIONAL => {}
            other => {
                let known = [REQUIRED, OPTIONAL, "NoClientCert"];
                return Err(WebConfigError::unsupported(
                    "client_auth_type",
                    other,
                    &known,
                ));
            }
        }
        let text = pem(
            "client_ca",
            &self.client_ca,
            &self.client_ca_file,
            directory,
        )?;
        let mut roots = RootCertStore::empty();
        for certificate in certificates("client_ca", &text)? {
            roots.add(certificate)?;
        }
        let mut builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider);
        if !self.needs_client_certificate() {
            builder = builder.allow_unauthenticated();
        }
        Ok(builder.build()?)
    }
}

/// `None` if the list is empty, which means the default.
fn choose<T: Copy>(
    setting: &'static str,
    names: &Option<Vec<String>>,
    supported: &[(String, T)],
) -> Result<Option<Vec<T>>, WebConfigError> {
    let find = |name: &String| {
        let found = supported.iter().find(|(known, _)| known == name);
        found.map(|&(_, item)| item).ok_or_else(|| {
            let known = Vec::from_iter(supported.iter().map(|(known, _)| known.as_str()));
            WebConfigError::unsupported(setting, name, &known)
        })
    };
    let names = names.as_ref().filter(|names| !names.is_empty());
    names.map(|it| it.iter().map(find).collect()).transpose()
}

fn pem(
    name: &'static str,
    inline: &Option<String>,
    file: &Option<PathBuf>,
    directory: &Path,
) -> Result<Vec<u8>, WebConfigError> {
    match (inline, file) {
        (Some(text), None) => Ok(text.clone().into()),
        (None, Some(file)) => {
            let path = directory.join(file);
            std::fs::read(&path).map_err(|error| WebConfigError::OpenPem(path, error))
        }
        _ => Err(WebConfigError::NotExactlyOne(name)),
    }
}

fn certificates(
    name: &'static str,
    pem: &[u8],
) -> Result<Vec<CertificateDer<'static>>, WebConfigError> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    (all.ok().filter(|all| !all.is_empty())).ok_or(WebConfigError::NotCertificate(name))
}
