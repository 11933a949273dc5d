//! The scheduler with a service that runs whatever closure it is sent.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread::{self, ThreadId};

use super::*;

const NEVER: Duration = Duration::from_secs(3600);
const SOON: Duration = Duration::from_millis(1);
/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

/// What the service does with a message. `None` ends it.
type Message = Option<Box<dyn FnOnce(&Scheduler) + Send>>;

struct Server {
    scheduler: Scheduler,
    input: mpsc::Sender<Message>,
    /// How many of the service's tasks wait for a timer.
    timers: Arc<AtomicUsize>,
    ended: mpsc::Receiver<io::Result<()>>,
}

impl Server {
    fn start(handover_delay: Duration) -> Self {
        let (input, arriving) = mpsc::channel::<Message>();
        let (sender, mut messages) = tokio::sync::mpsc::unbounded_channel();
        let read = move || match arriving.recv().map(|message| sender.send(message)) {
            Ok(Ok(())) => InputState::Empty,
            _ => InputState::Ended,
        };
        let (scheduler, timers) = (Scheduler::default(), Arc::<AtomicUsize>::default());
        let (running, serving, waiting) = (scheduler.clone(), scheduler.clone(), timers.clone());
        let service = async move {
            while let Some(Some(handle)) = messages.recv().await {
                handle(&serving);
            }
            Ok(())
        };
        let is_in_progress = move || waiting.load(Ordering::SeqCst) > 0;
        let (end, ended) = mpsc::channel();
        thread::spawn(move || end.send(running.run(service, is_in_progress, Box::new(read), handover_delay)));
        Self { scheduler, input, timers, ended }
    }

    /// Has the service run `handle`, and gives its result later.
    fn send<T: Send + 'static>(
        &self,
        handle: impl FnOnce(&Scheduler) -> T + Send + 'static,
    ) -> mpsc::Receiver<T> {
        let (sender, result) = mpsc::channel();
        self.input.send(Some(Box::new(move |scheduler| drop(sender.send(handle(scheduler)))))).unwrap();
        result
    }

    /// Has the service queue `work` as a job.
    fn call<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> mpsc::Receiver<T> {
        let (sender, result) = mpsc::channel();
        self.send(|scheduler| scheduler.spawn(Box::new(move || drop(sender.send(work())))));
        result
    }

    /// A job that blocks until the sender is dropped.
    fn blocked_call(&self) -> (mpsc::Sender<()>, mpsc::Receiver<ThreadId>) {
        let (release, released) = mpsc::channel();
        let result = self.call(move || {
            assert!(released.recv().is_err());
            thread::current().id()
        });
        (release, result)
    }

    /// Does once what the monitor does after its delay, and waits.
    fn hand_over_until(&self, is_reached: impl Fn(&State) -> bool) {
        self.scheduler.find_threads(&mut self.scheduler.state());
        self.wait_until(is_reached);
    }

    fn wait_until(&self, is_reached: impl Fn(&State) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !is_reached(&self.scheduler.state()) {
            assert!(Instant::now() < deadline);
            thread::yield_now();
        }
    }
}

fn get<T>(result: &mpsc::Receiver<T>) -> T {
    result.recv_timeout(PATIENCE).unwrap()
}

#[test]
fn quick_calls_never_change_threads() {
    let server = Server::start(NEVER);
    let mut threads = HashSet::new();
    for _ in 0..20 {
        threads.insert(get(&server.send(|_| thread::current().id())));
        threads.insert(get(&server.call(|| thread::current().id())));
    }
    assert_eq!(threads.len(), 1);
    // An idle server does not keep its monitor awake.
    server.wait_until(|state| state.unattended_since.is_none());
    drop(server.input);
    get(&server.ended).unwrap();
}

#[test]
fn a_slow_call_holds_no_other_up_and_its_thread_gets_the_next_one() {
    let server = Server::start(NEVER);
    let (release, slow) = server.blocked_call();
    server.wait_until(|state| state.running == 1);
    let quick = server.call(|| thread::current().id());
    server.hand_over_until(|state| state.jobs.len() == 1);
    server.hand_over_until(|state| state.jobs.is_empty());
    let helper = get(&quick);
    server.wait_until(|state| state.running == 1 && state.input.is_none());
    drop(release);
    let primary = get(&slow);
    assert_ne!(helper, primary);
    server.wait_until(|state| state.is_primary_idle && state.threads == 2);
    assert_eq!(get(&server.call(|| thread::current().id())), primary);
}

#[test]
fn input_is_handled_while_the_most_jobs_are_running() {
    let server = Server::start(SOON);
    let (releases, results): (Vec<_>, Vec<_>) = (0..MAX_RUNNING + 3).map(|_| server.blocked_call()).unzip();
    server.wait_until(|state| state.running == MAX_RUNNING);
    assert_eq!(get(&server.send(|scheduler| scheduler.state().jobs.len())), 3);
    drop(releases);
    assert!(HashSet::<_>::from_iter(results.iter().map(get)).len() >= MAX_RUNNING);
}

#[test]
fn jobs_leave_threads_for_the_input_and_the_service() {
    let can_start = |threads, running, input_state| {
        let jobs = [Box::new(|| ()) as Job].into();
        State { threads, running, input_state, jobs, ..State::default() }.can_start_job()
    };
    assert!(can_start(1, 0, InputState::Empty));
    assert!(!can_start(3, 1, InputState::Empty));
    assert!(can_start(4, 1, InputState::Empty));
    assert!(can_start(3, 1, InputState::Ended));
    assert!(!can_start(100, MAX_RUNNING, InputState::Empty));
}

#[test]
fn input_that_has_arrived_is_read_before_a_job_starts() {
    for (input_state, is_read) in [(InputState::Buffered, true), (InputState::Empty, false)] {
        let (input, jobs) = (Box::new(|| InputState::Ended) as ReadInput, [Box::new(|| ()) as Job].into());
        let mut state = State { input: Some(input), input_state, jobs, ..State::default() };
        assert_eq!(matches!(state.take_work(), Some(Work::Read(_))), is_read);
    }
}

#[test]
fn a_job_starts_while_the_service_that_queued_it_is_blocked() {
    let server = Server::start(SOON);
    let (finish, finished) = mpsc::channel();
    let waited = server.send(move |scheduler| {
        // By now the monitor has nothing left to do.
        while scheduler.state().unattended_since.is_some() {
            thread::yield_now();
        }
        scheduler.spawn(Box::new(move || finish.send(()).unwrap()));
        finished.recv_timeout(PATIENCE)
    });
    assert_eq!(get(&waited), Ok(()));
}

#[test]
fn input_is_read_while_the_service_is_blocked() {
    let mut server = Server::start(SOON);
    let (release, released) = mpsc::channel::<()>();
    server.send(move |_| released.recv());
    server.send(|_| ());
    // This ends the input.
    server.input = mpsc::channel().0;
    server.wait_until(|state| state.input_state == InputState::Ended);
    drop(release);
    get(&server.ended).unwrap();
}

#[test]
fn a_timer_fires_without_more_input() {
    let server = Server::start(SOON);
    let (timers, (fire, fired)) = (server.timers.clone(), mpsc::channel());
    server.send(move |_| {
        timers.fetch_add(1, Ordering::SeqCst);
        tokio::spawn(async move {
            tokio::time::sleep(20 * SOON).await;
            fire.send(timers.fetch_sub(1, Ordering::SeqCst))
        });
    });
    assert_eq!(get(&fired), 1);
}

#[test]
fn the_end_waits_for_a_job_but_not_for_the_input() {
    let server = Server::start(SOON);
    let (release, slow) = server.blocked_call();
    server.input.send(None).unwrap();
    server.wait_until(|state| state.outcome.is_some());
    assert!(server.ended.recv_timeout(20 * SOON).is_err());
    drop(release);
    get(&server.ended).unwrap();
    assert!(slow.try_recv().is_ok());
}

#[test]
fn a_panic_in_a_job_stops_nothing_and_one_in_the_service_is_an_error() {
    let server = Server::start(NEVER);
    server.call::<()>(|| panic!("on purpose"));
    assert_eq!(get(&server.call(|| 7)), 7);
    server.send::<()>(|_| panic!("on purpose"));
    assert!(get(&server.ended).is_err());
}
