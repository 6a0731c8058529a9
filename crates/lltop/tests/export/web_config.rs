//! TLS and basic authentication, with curl and a real Prometheus.

use std::process::Command;

use lltop_testkit::run::{lltop, refusal, stdout};
use lltop_testkit::{Daemon, Programs, eventually, program};

use crate::access::{curl_as, login_account};
use crate::prometheus::Prometheus;

/// The password is `sesame`, hashed by the C library's `crypt`.
const USERS: &str =
    "basic_auth_users: {alice: $2b$04$QUPga5WVeW8RapReeIf8WO/kwALQfssa3MYm3jBt1r7yIG8zrh1nC}\n";
const LOGIN: &str = "-u alice:sesame";

fn tls(more: &str) -> String {
    format!("tls_server_config: {{cert_file: server.crt, key_file: server.key, {more}}}\n")
}

/// Makes `NAME.crt`, which signs itself, and `NAME.key`.
fn certify(folder: &Programs, name: &str) {
    let words = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
         -keyout {name}.key -out {name}.crt"
    );
    let mut openssl = Command::new("openssl");
    stdout(openssl.args(words.split(' ')).current_dir(folder.folder()));
}

struct Site {
    daemon: Daemon,
    address: String,
    folder: Programs,
}

impl Site {
    fn start(config: &str) -> Option<Self> {
        program("openssl").and(program("curl"))?;
        let folder = Programs::default();
        for name in ["server", "client", "stranger"] {
            certify(&folder, name);
        }
        folder.put("web.yml", config);
        let mut command = lltop("demo export -i1 --listen 127.0.0.1:0 --web.config.file");
        let daemon = Daemon::start(command.arg(folder.file("web.yml")));
        Some(Self {
            address: daemon.address_after("listening on https://"),
            daemon,
            folder,
        })
    }

    /// The head and the body, or nothing if the connection failed.
    fn fetch(&self, mut curl: Command, flags: &str, route: &str) -> String {
        curl.args(["-i", "--cacert", "server.crt"])
            .args(flags.split_whitespace())
            .arg(format!("https://{}{route}", self.address))
            .current_dir(self.folder.folder());
        String::from_utf8_lossy(&curl.output().expect("curl").stdout).into_owned()
    }

    fn get(&self, flags: &str, route: &str) -> String {
        let mut curl = Command::new("curl");
        curl.args(["-q", "-s", "--noproxy", "*"]);
        self.fetch(curl, flags, route)
    }

    fn status(&self, flags: &str) -> Option<u16> {
        self.get(flags, "/metrics").split(' ').nth(1)?.parse().ok()
    }
}

#[test]
fn prometheus_scrapes_over_tls_with_a_password_and_not_without() {
    let Some((program, site)) = program("prometheus").zip(Site::start(&(tls("") + USERS))) else {
        return;
    };
    let ca = site.folder.file("server.crt");
    let scraping = |password| {
        let settings = format!(
            "scrape_interval: 2s, scheme: https, tls_config: {{ca_file: {ca:?}}}, \
             basic_auth: {{username: alice, password: '{password}'}}"
        );
        Prometheus::scraping(&program, &site.address, &settings)
    };
    let [right, wrong] = ["sesame", "barley"].map(scraping);
    eventually(|| right.value("count(lustre_write_bytes_total)"));
    assert_eq!(eventually(|| wrong.value("max_over_time(up[1h])")), 0.0);
}

#[test]
fn every_route_needs_the_password() {
    let headers = "http_server_config: {http2: true, headers: {X-Frame-Options: deny}}";
    let Some(site) = Site::start(&(tls("") + USERS + headers)) else {
        return;
    };
    assert_eq!(site.status(LOGIN), Some(200));
    for flags in ["", "-u alice:barley", "-u bob:sesame", "-u alice:", "-I"] {
        assert_eq!(site.status(flags), Some(401), "{flags}");
    }
    for route in ["/", "/healthz", "/elsewhere"] {
        let reply = site.get("", route);
        assert!(reply.contains("www-authenticate: Basic"), "{reply}");
        assert!(reply.contains("x-frame-options: deny"), "{reply}");
    }
    let plain = lltop_testkit::http::send(&site.address, "GET /metrics HTTP/1.0\r\n\r\n");
    assert!(plain.is_none());
}

#[test]
fn a_password_admits_a_login_account_and_tls_alone_does_not() {
    let Some((user, site)) = login_account().zip(Site::start(&tls(""))) else {
        return;
    };
    let fetch = || site.fetch(curl_as(user.uid.as_raw()), LOGIN, "/metrics");
    assert!(fetch().ends_with("403"));
    site.folder.put("web.yml", tls("") + USERS);
    assert!(fetch().ends_with("200"));
}

#[test]
fn client_certificates_versions_and_ciphers_are_enforced() {
    let verify = "client_ca_file: client.crt, client_auth_type: RequireAndVerifyClientCert";
    let Some(site) = Site::start(&tls("")) else {
        return;
    };
    let cipher = |name| format!("--tls-max 1.2 --ciphers ECDHE-ECDSA-{name}");
    let [aes128, aes256] = ["AES128-GCM-SHA256", "AES256-GCM-SHA384"].map(cipher);
    let client = "--cert client.crt --key client.key";
    for (setting, right, wrong) in [
        ("min_version: TLS13", "--tlsv1.3", "--tls-max 1.2"),
        ("max_version: TLS12", "--tls-max 1.2", "--tlsv1.3"),
        (
            "cipher_suites: [TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384]",
            &aes256,
            &aes128,
        ),
        (
            "curve_preferences: [CurveP384]",
            "--curves P-384",
            "--curves X25519",
        ),
        (verify, client, ""),
        (verify, client, "--cert stranger.crt --key stranger.key"),
    ] {
        site.folder.put("web.yml", tls(setting));
        let statuses = [right, wrong].map(|flags| site.status(flags));
        assert_eq!(statuses, [Some(200), None], "{setting}");
    }
}

#[test]
fn a_renewed_certificate_is_used_and_a_broken_file_lets_nobody_in() {
    let Some(site) = Site::start(&(tls("") + USERS)) else {
        return;
    };
    assert_eq!(site.status(LOGIN), Some(200));
    certify(&site.folder, "server");
    assert_eq!(site.status(LOGIN), Some(200));
    site.folder
        .put("web.yml", tls("") + &USERS.replace("alice", "bob"));
    assert_eq!(site.status(LOGIN), Some(401));
    for broken in ["", "basic_auth_users: [", &tls("")] {
        site.folder.put("web.yml", broken);
        assert_eq!(site.status(LOGIN), None, "{broken}");
    }
    assert!(site.daemon.log().contains("needs a restart"));
}

#[test]
fn an_unusable_file_is_refused_at_the_start() {
    let folder = Programs::default();
    folder.put("sans.yml", tls("client_allowed_sans: [a]"));
    for (flags, named) in [
        ("--web.config.file absent.yml", "absent.yml"),
        ("--web.config.file=sans.yml", "client_allowed_sans"),
        ("--web.config.file sans.yml --textfile a.prom", "--listen"),
    ] {
        let mut command = lltop(&format!("demo export {flags}"));
        let message = refusal(command.current_dir(folder.folder()), 2);
        assert!(message.contains(named), "{message}");
    }
}
