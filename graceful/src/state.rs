//! Values that `main` provides for hooks and workers.

use std::any::{Any, TypeId, type_name};
use std::panic::Location;
use std::sync::Arc;

use tokio::sync::Notify;

use crate::lifecycle::Handle;
use crate::stage::Stage;
use crate::sync::Mutex;

/// Makes `value` available to hooks and workers that take `&T`, and returns it shared.
///
/// It is kept until the last hook has run. Provided values are then dropped, newest first, with
/// the runtime still up. Outside `main` and tests nothing is kept.
///
/// ```
/// struct Cache(Vec<u8>);
///
/// let cache: std::sync::Arc<Cache> = graceful::provide(Cache(Vec::new()));
/// ```
///
/// # Panics
///
/// If a `T` has been provided already. The message names both places.
#[track_caller]
pub fn provide<T: Send + Sync + 'static>(value: T) -> Arc<T> {
    provide_arc(Arc::new(value))
}

/// As [`provide`], for a value that is shared already, or a trait object.
///
/// ```
/// use std::sync::Arc;
///
/// trait Store: Send + Sync {}
/// impl Store for String {}
///
/// // For a hook that takes `&dyn Store`.
/// graceful::provide_arc::<dyn Store>(Arc::new(String::new()));
/// ```
///
/// # Panics
///
/// If a `T` has been provided already. The message names both places.
#[track_caller]
pub fn provide_arc<T: ?Sized + Send + Sync + 'static>(value: Arc<T>) -> Arc<T> {
    let lifecycle = Handle::current();
    if lifecycle.stages.has_reached(Stage::Starting)
        && let Err(first) = lifecycle.state.insert(&value)
    {
        panic!(
            "`{}` is provided twice, at {first} and at {}; wrap one in a type of its own",
            type_name::<T>(),
            Location::caller(),
        );
    }
    value
}

/// The `T` that was given to [`provide`], if one was. This is how a [`Hook`](crate::Hook) built
/// without the attribute gets its state.
///
/// ```
/// assert_eq!(graceful::provided::<u32>(), None);
/// ```
pub fn provided<T: ?Sized + Send + Sync + 'static>() -> Option<Arc<T>> {
    Handle::current().state.get()
}

/// A type that a hook or worker cannot run without.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Need {
    id: TypeId,
    name: &'static str,
}

impl Need {
    pub(crate) fn of<T: ?Sized + 'static>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
        }
    }
}

/// A hook or a worker.
pub trait Dependent {
    /// Records that it cannot run without `need`.
    fn add(&mut self, need: Need);
}

pub(crate) struct Value {
    kind: Need,
    place: &'static Location<'static>,
    /// An `Arc<T>`.
    shared: Box<dyn Any + Send + Sync>,
}

impl Value {
    pub fn is<T: 'static>(&self) -> bool {
        self.kind.id == TypeId::of::<T>()
    }

    pub fn type_name(&self) -> &'static str {
        self.kind.name
    }
}

#[derive(Default)]
pub(crate) struct State {
    /// In the order provided. There is one value to a type, so the list is short.
    values: Mutex<Vec<Value>>,
    grew: Notify,
}

impl State {
    /// Fails with the place where a `T` was first provided.
    #[track_caller]
    pub fn insert<T>(&self, value: &Arc<T>) -> Result<(), &'static Location<'static>>
    where
        T: ?Sized + Send + Sync + 'static,
    {
        let (mut values, kind) = (self.values.lock(), Need::of::<T>());
        if let Some(first) = values.iter().find(|value| value.kind.id == kind.id) {
            return Err(first.place);
        }
        values.push(Value {
            kind,
            place: Location::caller(),
            shared: Box::new(value.clone()),
        });
        drop(values);
        self.grew.notify_waiters();
        Ok(())
    }

    /// Completes once all of `needs` are met.
    pub async fn supplied(&self, needs: &[Need]) {
        loop {
            let grew = self.grew.notified();
            if self.lacks(needs).is_none() {
                return;
            }
            grew.await;
        }
    }

    fn get<T: ?Sized + 'static>(&self) -> Option<Arc<T>> {
        let values = self.values.lock();
        values
            .iter()
            .find_map(|value| value.shared.downcast_ref().cloned())
    }

    pub fn take_newest(&self) -> Option<Value> {
        self.values.lock().pop()
    }

    /// Says which of `needs` are not met, and what there is instead.
    pub fn lacks(&self, needs: &[Need]) -> Option<String> {
        let values = self.values.lock();
        let mut missing = needs
            .iter()
            .filter(|need| values.iter().all(|value| value.kind.id != need.id))
            .peekable();
        missing.peek()?;
        let provided = match names(values.iter().map(|value| &value.kind)) {
            none if none.is_empty() => "nothing".to_owned(),
            some => some,
        };
        Some(format!(
            "needs {}, which was not provided (provided: {provided})",
            names(missing)
        ))
    }
}

fn names<'a>(kinds: impl Iterator<Item = &'a Need>) -> String {
    kinds
        .map(|kind| format!("`{}`", kind.name))
        .collect::<Vec<_>>()
        .join(", ")
}
