//! The system's sshd on loopback, with throwaway keys and a configuration of its own.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Programs, process, program, skip};

/// The ordinary user that `.ci/run` makes. sudo lets it run `lctl get_param` and nothing else.
pub const TEST_USER: &str = "lltop-test";

/// The `lctl` that sudo allows, which `.ci/run` installs. It runs `lctl` in `$LLTOP_TEST_PROGRAMS`.
pub const TEST_LCTL: &str = "/opt/lltop-test/sbin/lctl";

pub const BANNER: &str = "Authorised use only\n";

pub struct Sshd {
    /// Programs that logins find: put a stand-in `lctl` here. It lies behind [`TEST_LCTL`].
    pub remote: Programs,
    /// Holds an `ssh` that takes every host name to this server, and the keys.
    pub local: Programs,
    program: PathBuf,
    port: u16,
    listener: Option<Child>,
}

impl Sshd {
    /// A running server that admits root and [`TEST_USER`], or `None` after saying why not.
    pub fn start() -> Option<Self> {
        let (program, ssh) = (program("sshd")?, program("ssh")?);
        if !Path::new(TEST_LCTL).exists() || !Path::new("/run/sshd").exists() {
            return skip("`.ci/run setup` has not prepared this machine");
        }
        if Command::new("id").arg("-u").output().expect("id").stdout != b"0\n" {
            return skip("only root's sshd can log in another user");
        }
        let mut sshd = Self {
            remote: Programs::default(),
            local: Programs::default(),
            program,
            port: 0,
            listener: None,
        };
        for key in ["host_key", "key"] {
            let made = Command::new("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(sshd.file(key))
                .status();
            assert!(made.expect("ssh-keygen").success());
        }
        sshd.write("banner", BANNER);
        sshd.authorize("");
        sshd.local.add(
            "ssh",
            &format!(
                r#"exec {} -F {} "$@""#,
                ssh.display(),
                sshd.file("ssh_config").display()
            ),
        );
        // Another test may take the port before sshd does.
        let started = (0..10).any(|_| {
            let socket =
                TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|socket| socket.local_addr());
            sshd.port = socket.expect("a free port").port();
            sshd.listen()
        });
        assert!(started, "sshd did not start: {}", sshd.log());
        sshd.set_host_key_policy("ask");
        Some(sshd)
    }

    /// Replaces the options, such as `command="..."`, of the one authorised key.
    pub fn authorize(&self, options: &str) {
        let key = std::fs::read_to_string(self.file("key.pub")).expect("the public key");
        self.write("authorized_keys", format!("{options} {key}").trim_start());
    }

    /// Sets the site's `StrictHostKeyChecking`. The server's key starts out unknown.
    pub fn set_host_key_policy(&self, policy: &str) {
        let (folder, port) = (self.local.folder().display(), self.port);
        let config = format!(
            "HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/key\nIdentitiesOnly yes\nIdentityAgent none\n\
             UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n\
             StrictHostKeyChecking {policy}\nKexAlgorithms curve25519-sha256\n"
        );
        self.write("ssh_config", &config);
    }

    /// Ends the server and every connection, as a crash would.
    pub fn kill(&mut self) {
        let Some(mut listener) = self.listener.take() else {
            return;
        };
        // Stopped first, so that it admits nobody while its children are listed.
        let signal = |name: &str, pids: &[u32]| {
            Command::new("sh")
                .args(["-c", r#"kill "$@""#, "sh", name])
                .args(pids.iter().map(u32::to_string))
                .stderr(Stdio::null())
                .status()
        };
        let _ = signal("-STOP", &[listener.id()]);
        let _ = signal("-KILL", &process::family(listener.id()));
        let _ = listener.wait();
    }

    /// Starts it again, with the same port and key.
    pub fn restart(&mut self) {
        self.kill();
        assert!(self.listen(), "sshd did not start again: {}", self.log());
    }

    /// What the server has logged since it last started.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.file("log")).unwrap_or_default()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.local.folder().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.file(name), text).expect("a writable temporary folder");
    }

    fn listen(&mut self) -> bool {
        let (folder, remote, port) = (
            self.local.folder().display(),
            self.remote.folder().display(),
            self.port,
        );
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nAuthorizedKeysFile {folder}/authorized_keys\n\
             Banner {folder}/banner\nPidFile none\nStrictModes no\nUsePAM no\nAuthenticationMethods publickey\n\
             AllowUsers root {TEST_USER}\n\
             SetEnv PATH=/opt/lltop-test/sbin:{remote}:/usr/bin:/bin LLTOP_TEST_PROGRAMS={remote}\n"
        );
        self.write("sshd_config", &config);
        self.write("log", "");
        let mut command = Command::new(&self.program);
        command
            .args(["-D", "-f"])
            .arg(self.file("sshd_config"))
            .arg("-E")
            .arg(self.file("log"));
        self.listener = Some(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .expect("sshd"),
        );
        let deadline = Instant::now() + Duration::from_secs(60);
        while !self.log().contains("Server listening") {
            if self
                .listener
                .take_if(|listener| !matches!(listener.try_wait(), Ok(None)))
                .is_some()
            {
                return false;
            }
            assert!(Instant::now() < deadline, "sshd is silent: {}", self.log());
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Adds an `ssh` that takes each of these hosts to its sshd on loopback, and no other anywhere.
pub fn route(programs: &Programs, hosts: &[(&str, &Sshd)]) {
    let arm = |(host, sshd): &(&str, &Sshd)| {
        format!("{host}) exec {} \"$@\" ;;\n", sshd.file("ssh").display())
    };
    programs.add(
        "ssh",
        &format!(
            "for word; do case $word in\n{}esac; done; exit 255",
            hosts.iter().map(arm).collect::<String>()
        ),
    );
}
