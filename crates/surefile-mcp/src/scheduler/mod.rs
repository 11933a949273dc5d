//! Decides which thread reads the input, which drives the async runtime, and which runs each tool call.
//!
//! Handing a call from thread to thread adds about a fifth to a small read. So while calls are quick, the *primary* thread
//! does it all: it reads a request, lets `rmcp` handle it, runs the tool, and lets `rmcp` reply. A *monitor* starts
//! *helper* threads for any work that has waited for a few milliseconds.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use surefile::host::Job;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

/// Longer than most small calls take, and too short for a person to notice.
pub(crate) const HANDOVER_DELAY: Duration = Duration::from_millis(5);
/// The most jobs that run at once. The input and the runtime get threads beyond these.
const MAX_RUNNING: usize = 64;

/// Waits for one message, and passes it to the service.
pub(crate) type ReadInput = Box<dyn FnMut() -> InputState + Send>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum InputState {
    /// The next read will probably wait.
    #[default]
    Empty,
    /// More has arrived already.
    Buffered,
    Ended,
}

/// Clones share everything.
#[derive(Clone, Default)]
pub(crate) struct Scheduler(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    wake_monitor: Condvar,
    wake_primary: Condvar,
}

type Locked<'a> = MutexGuard<'a, State>;

#[derive(Default)]
struct State {
    /// `None` while a thread reads it, and after its end.
    input: Option<ReadInput>,
    input_state: InputState,
    /// `None` while a thread drives it, and after its end.
    service: Option<Service>,
    /// Whether a message or a finished job may have woken one of the service's tasks.
    is_woken: bool,
    /// Whether the service needs a thread even without those, for a timer or a running job's question.
    is_in_progress: bool,
    /// Dropping this makes the thread that drives the service put it back.
    pause: Option<oneshot::Sender<()>>,
    jobs: VecDeque<Job>,
    running: usize,
    /// The primary and the helpers, including any that are still starting.
    threads: usize,
    is_primary_idle: bool,
    /// Since when there has been work that no thread took.
    unattended_since: Option<Instant>,
    outcome: Option<io::Result<()>>,
}

struct Service {
    runtime: Runtime,
    task: JoinHandle<io::Result<()>>,
}

enum Work {
    Drive(Service, oneshot::Receiver<()>),
    Read(ReadInput),
    Run(Job),
}

impl Scheduler {
    /// Queues blocking work. Usually the calling thread runs it, once the service has nothing else to do.
    pub(crate) fn spawn(&self, job: Job) {
        let mut state = self.state();
        state.jobs.push_back(job);
        if state.update_unattended() {
            self.0.wake_monitor.notify_one();
        }
    }

    /// Runs `service` to its end, and then waits for the remaining jobs. The calling thread is the monitor.
    ///
    /// `is_in_progress` says whether the service has unfinished work, and so needs a thread even without input.
    pub(crate) fn run(
        &self,
        service: impl Future<Output = io::Result<()>> + Send + 'static,
        is_in_progress: impl Fn() -> bool + Send + Sync + 'static,
        input: ReadInput,
        handover_delay: Duration,
    ) -> io::Result<()> {
        let this = self.clone();
        // With one thread at a time, handlers start in the order of their requests.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .on_thread_park(move || this.pause_unless_needed(is_in_progress()))
            .build()?;
        let service = Service { task: runtime.spawn(service), runtime };
        let mut state = self.state();
        (state.input, state.service) = (Some(input), Some(service));
        self.start_thread(&mut state, "primary", Self::work)?;
        self.monitor(state, handover_delay)
    }

    fn monitor(&self, mut state: Locked<'_>, handover_delay: Duration) -> io::Result<()> {
        let wake = &self.0.wake_monitor;
        loop {
            if state.jobs.is_empty()
                && state.running == 0
                && let Some(outcome) = state.outcome.take()
            {
                return outcome;
            }
            state = match state.unattended_since.map(|since| handover_delay.checked_sub(since.elapsed())) {
                None => wake.wait(state).unwrap_or_else(PoisonError::into_inner),
                Some(Some(left)) => wake.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0,
                Some(None) => {
                    self.find_threads(&mut state);
                    state.unattended_since = Some(Instant::now());
                    state
                }
            };
        }
    }

    fn find_threads(&self, state: &mut State) {
        self.wake_primary(state);
        while state.threads < state.threads_wanted() {
            if let Err(error) = self.start_thread(state, "helper", Self::help) {
                return tracing::debug!(%error, "could not start a thread, and will try again");
            }
        }
    }

    fn start_thread(&self, state: &mut State, name: &str, body: fn(&Self)) -> io::Result<()> {
        let this = self.clone();
        std::thread::Builder::new().name(name.into()).spawn(move || body(&this))?;
        state.threads += 1;
        Ok(())
    }

    fn wake_primary(&self, state: &mut State) {
        state.is_primary_idle = false;
        self.0.wake_primary.notify_one();
    }

    fn work(&self) {
        let mut state = self.state();
        loop {
            state = self.take_turn(state).unwrap_or_else(|mut state| {
                state.is_primary_idle = true;
                let is_idle = |state: &mut State| state.is_primary_idle;
                self.0.wake_primary.wait_while(state, is_idle).unwrap_or_else(PoisonError::into_inner)
            });
        }
    }

    /// A helper ends when it finds no work, or as soon as the primary can take over. The allocator keeps freed memory for
    /// each thread, so large calls that moved from thread to thread would need twice as much.
    fn help(&self) {
        let mut state = self.state();
        let mut has_worked = true;
        while has_worked && !state.is_primary_idle {
            let turn = self.take_turn(state);
            has_worked = turn.is_ok();
            state = turn.unwrap_or_else(|state| state);
        }
        state.threads -= 1;
        self.wake_primary(&mut state);
    }

    /// Does one piece of work, and releases the lock meanwhile. If there is no work, the lock comes back as `Err`.
    fn take_turn<'a>(&'a self, mut state: Locked<'a>) -> Result<Locked<'a>, Locked<'a>> {
        let work = state.take_work();
        let needs_monitor = state.update_unattended() || state.outcome.is_some();
        // If there is work, `ok_or` drops the lock, so that the monitor does not wake only to wait for it.
        let work = work.ok_or(state);
        if needs_monitor {
            self.0.wake_monitor.notify_one();
        }
        Ok(match work? {
            Work::Drive(service, paused) => self.drive(service, paused),
            Work::Read(input) => self.read(input),
            Work::Run(job) => self.run_job(job),
        })
    }

    fn drive(&self, mut service: Service, paused: oneshot::Receiver<()>) -> Locked<'_> {
        let ended = service.runtime.block_on(async {
            tokio::select! {
                ended = &mut service.task => Some(ended),
                _ = paused => None,
            }
        });
        let Some(ended) = ended else {
            let mut state = self.state();
            state.service = Some(service);
            return state;
        };
        // This cancels the calls that are left.
        drop(service);
        let mut state = self.state();
        state.outcome = Some(ended.unwrap_or_else(|panic| Err(io::Error::other(panic))));
        state
    }

    /// Runs when none of the service's tasks can go on. Its thread stays with it only if it has nothing better to do.
    fn pause_unless_needed(&self, is_in_progress: bool) {
        let mut state = self.state();
        // After the end of the input, the service is shutting down.
        state.is_in_progress = is_in_progress || state.input_state == InputState::Ended;
        if !state.is_in_progress || state.input.is_some() || state.can_start_job() {
            state.pause = None;
        }
    }

    fn read(&self, mut input: ReadInput) -> Locked<'_> {
        let input_state = catch_unwind(AssertUnwindSafe(&mut input)).unwrap_or(InputState::Ended);
        // Dropping the reader tells the service that the input has ended.
        let input = (input_state != InputState::Ended).then_some(input);
        let mut state = self.state();
        (state.input, state.input_state, state.is_woken) = (input, input_state, true);
        state
    }

    fn run_job(&self, job: Job) -> Locked<'_> {
        if catch_unwind(AssertUnwindSafe(job)).is_err() {
            tracing::warn!("a call panicked");
        }
        let mut state = self.state();
        state.running -= 1;
        state.is_woken = true;
        state
    }

    fn state(&self) -> Locked<'_> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// A woken service comes first, since it has replies to send or jobs to queue. Jobs come before whatever would only
    /// wait: an empty input, and then a service with work in progress.
    fn take_work(&mut self) -> Option<Work> {
        if self.is_woken && self.service.is_some() {
            self.take_service()
        } else if self.input_state == InputState::Buffered && self.input.is_some() {
            // Calls that came together are queued together, so that they can run side by side or be cancelled.
            self.input.take().map(Work::Read)
        } else if self.can_start_job() {
            self.running += 1;
            self.jobs.pop_front().map(Work::Run)
        } else if self.input.is_some() {
            self.input.take().map(Work::Read)
        } else if self.is_in_progress {
            self.take_service()
        } else {
            None
        }
    }

    fn take_service(&mut self) -> Option<Work> {
        let service = self.service.take()?;
        let (pause, paused) = oneshot::channel();
        (self.pause, self.is_woken) = (Some(pause), false);
        Some(Work::Drive(service, paused))
    }

    /// One job may always run, so that one thread is enough for quick calls.
    fn can_start_job(&self) -> bool {
        let most = self.threads.saturating_sub(self.reserved_threads()).clamp(1, MAX_RUNNING);
        !self.jobs.is_empty() && self.running < most
    }

    /// Further jobs must leave a thread for the service and one for the input, since a job may wait for the client's
    /// answer, and the system may refuse more threads.
    fn reserved_threads(&self) -> usize {
        if self.input_state == InputState::Ended { 1 } else { 2 }
    }

    fn threads_wanted(&self) -> usize {
        (self.running + self.jobs.len()).min(MAX_RUNNING) + self.reserved_threads()
    }

    /// Returns whether work has just begun to wait.
    fn update_unattended(&mut self) -> bool {
        let has_work = self.input.is_some()
            || self.service.is_some() && (self.is_woken || self.is_in_progress)
            || !self.jobs.is_empty() && self.running < MAX_RUNNING;
        let before = self.unattended_since;
        self.unattended_since = has_work.then(|| before.unwrap_or_else(Instant::now));
        before.is_none() && has_work
    }
}

#[cfg(test)]
mod tests;
