//! The simulated servers, behind an `lctl` that asks this process through named pipes.
//!
//! Every reading is noted with its moment, so the truth between any two of them is known exactly.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Instant, SystemTime};

use lltop_sim::{Cluster, Scenario, Site, Size, Spec};
use lltop_testkit::Programs;
use nix::sys::stat::Mode;

/// The answer is the exit status on a line, and then the text.
const LCTL: &str = r#"answer=${0%/*}/answer.$$
mkfifo "$answer" && shift && echo "$answer $*" >"${0%/*}/requests" || exit 1
{ read -r status; cat; } <"$answer"
exit "$status""#;

const KILLED: u8 = 137;

/// The two ways in which a server counts the same traffic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    Clients,
    Jobs,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Health {
    #[default]
    Sound,
    /// A read of that view does not return.
    Hangs(View),
    /// `lctl` is killed halfway through it.
    Cuts(View),
}

#[derive(Clone, Default)]
pub struct Server {
    pub health: Health,
    /// Reads that its present trouble has met.
    pub troubled_reads: usize,
    /// Whole answers.
    pub readings: Vec<(View, f64)>,
}

#[derive(Clone)]
pub struct Story {
    pub cluster: Cluster,
    pub servers: Vec<Server>,
    began: Instant,
}

impl Story {
    pub fn now_s(&self) -> f64 {
        self.began.elapsed().as_micros() as f64 / 1e6
    }
}

#[derive(Clone)]
pub struct Lustre(Arc<(Mutex<Story>, Condvar)>);

impl Lustre {
    /// One MDS and two OSS, with jobs that come and go for so many seconds.
    pub fn new(seed: u64, seconds: usize) -> Self {
        let mut spec = Spec::new(Scenario::Steady, seed);
        spec.size = Size {
            mds: 1,
            mdts: 1,
            oss: 2,
            osts: 4,
            clients: 12,
            ..spec.size
        };
        let mut site = Site::new(&spec);
        site.add_short_jobs(seed, seconds);
        site.job_cleanup_s = 20.0;
        site.epoch = SystemTime::UNIX_EPOCH
            .elapsed()
            .expect("a date")
            .as_secs_f64();
        let cluster = Cluster::from_site(site).expect("a valid site");
        let story = Story {
            servers: vec![Server::default(); cluster.servers.len()],
            cluster,
            began: Instant::now(),
        };
        Self(Arc::new((Mutex::new(story), Condvar::new())))
    }

    /// No server is read while this is held.
    pub fn story(&self) -> MutexGuard<'_, Story> {
        self.0.0.lock().expect("a sound simulator")
    }

    pub fn set_health(&self, server: usize, health: Health) {
        let server = &mut self.story().servers[server];
        (server.health, server.troubled_reads) = (health, 0);
        self.0.1.notify_all();
    }

    pub fn install(&self, server: usize, programs: &Programs) {
        programs.add("lctl", LCTL);
        let path = programs.file("requests");
        nix::unistd::mkfifo(&path, Mode::S_IRWXU).expect("our own folder");
        // Open for writing too, or it would end with each `lctl`.
        let requests = File::options().read(true).write(true).open(path);
        let requests = BufReader::new(requests.expect("our own pipe"));
        let lustre = self.clone();
        std::thread::spawn(move || {
            for request in requests.lines().map_while(Result::ok) {
                let lustre = lustre.clone();
                std::thread::spawn(move || {
                    let words = Vec::from_iter(request.split(' '));
                    deliver(Path::new(words[0]), &lustre.answer(server, &words[1..]));
                });
            }
        });
    }

    fn answer(&self, server: usize, patterns: &[&str]) -> Vec<u8> {
        let asks_for = |file: &str| patterns.iter().any(|pattern| pattern.ends_with(file));
        let views = [(View::Clients, ".ldlm_stats"), (View::Jobs, ".job_stats")];
        let view = views.into_iter().find(|(_, file)| asks_for(file));
        let view = view.map(|(view, _)| view);
        let is = |story: &Story, problem: fn(View) -> Health| {
            view.map(problem) == Some(story.servers[server].health)
        };
        let mut story = self.story();
        let is_cut = is(&story, Health::Cuts);
        story.servers[server].troubled_reads += usize::from(is_cut || is(&story, Health::Hangs));
        let woken = self.0.1.wait_while(story, |story| is(story, Health::Hangs));
        let mut story = woken.expect("a sound simulator");

        let (now_s, mut text) = (story.now_s(), Vec::new());
        let host = &story.cluster.servers[server].name;
        let exit = story.cluster.get_param(host, patterns, now_s, &mut text);
        let mut status = exit.expect("a known server").status;
        if is_cut {
            text.truncate(text.len() / 2);
            status = KILLED;
        } else {
            let reading = view.map(|view| (view, now_s));
            story.servers[server].readings.extend(reading);
        }
        [format!("{status}\n").into_bytes(), text].concat()
    }
}

/// The asker may have been killed.
fn deliver(pipe: &Path, answer: &[u8]) {
    let opened = File::options().write(true).open(pipe);
    let _ = std::fs::remove_file(pipe);
    let _ = opened.and_then(|mut pipe| pipe.write_all(answer));
}
