//! Open streams and the files behind them. Files live in memory and last for one run, and nothing
//! is buffered.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::call::Result;
use super::data::{STREAM_LIMIT, STREAM_SIZE, STREAMS};
use super::errno::{Errno, Fallible};
use super::reader::Reader;
use crate::runtime::{FaultKind, Process, Stream};

/// A `FILE *`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handle(pub u64);

pub const STDIN: Handle = Handle::of(0);
pub const STDOUT: Handle = Handle::of(1);
pub const STDERR: Handle = Handle::of(2);

impl Handle {
    pub const fn of(descriptor: usize) -> Handle {
        Handle(STREAMS + descriptor as u64 * STREAM_SIZE)
    }

    pub fn descriptor(self) -> Option<usize> {
        usize::try_from(self.0.checked_sub(STREAMS)? / STREAM_SIZE).ok()
    }
}

/// For all files together.
const STORAGE_LIMIT: u64 = 64 << 20;
const FILE_LIMIT: usize = 1024;
const NAME_LIMIT: usize = 4095;

#[derive(Clone)]
pub struct Files {
    /// By descriptor.
    streams: Vec<Option<OpenStream>>,
    names: BTreeMap<Vec<u8>, FileId>,
    /// Shared with snapshots until they change.
    contents: BTreeMap<FileId, Arc<Vec<u8>>>,
    stored: u64,
    /// How many files and temporary names there have been.
    pub serial: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FileId(u64);

#[derive(Clone)]
pub struct OpenStream {
    device: Device,
    mode: Mode,
    position: u64,
    /// From `ungetc`, in the order in which it will be read.
    pub pushed_back: VecDeque<u8>,
    pub at_end: bool,
    pub failed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Device {
    Input,
    Console(Stream),
    /// `/dev/null`
    Null,
    File(FileId),
}

#[derive(Clone, Copy)]
struct Mode {
    reads: bool,
    writes: bool,
    appends: bool,
}

impl OpenStream {
    fn new(device: Device, mode: Mode) -> OpenStream {
        OpenStream {
            device,
            mode,
            position: 0,
            pushed_back: VecDeque::new(),
            at_end: false,
            failed: false,
        }
    }
}

impl Default for Files {
    fn default() -> Self {
        let devices =
            [Device::Input, Device::Console(Stream::Stdout), Device::Console(Stream::Stderr)];
        let streams = devices.map(|device| {
            let reads = device == Device::Input;
            Some(OpenStream::new(device, Mode { reads, writes: !reads, appends: false }))
        });
        Files {
            streams: streams.into(),
            names: BTreeMap::new(),
            contents: BTreeMap::new(),
            stored: 0,
            serial: 0,
        }
    }
}

impl Files {
    pub fn stream(&mut self, handle: Handle) -> Result<&mut OpenStream> {
        let stream = handle.descriptor().and_then(|index| self.streams.get_mut(index)?.as_mut());
        stream.ok_or(FaultKind::BadStream(handle.0).into())
    }

    /// Opens a file as `fopen` does, as `handle` if one is given. No name gives a temporary file.
    pub fn open(
        &mut self,
        name: Option<&[u8]>,
        mode: &[u8],
        handle: Option<Handle>,
    ) -> Fallible<Handle> {
        let [kind @ (b'r' | b'w' | b'a'), options @ ..] = mode else {
            return Err(Errno::InvalidArgument);
        };
        let both = options.contains(&b'+');
        let mode = Mode {
            reads: both || *kind == b'r',
            writes: both || *kind != b'r',
            appends: *kind == b'a',
        };
        // The standard streams' descriptors are never used for anything else.
        let is_free = |&index: &usize| self.streams.get(index).is_none_or(Option::is_none);
        let descriptor =
            handle.and_then(Handle::descriptor).or_else(|| (3..STREAM_LIMIT).find(is_free));
        let descriptor = descriptor.ok_or(Errno::TooManyOpenFiles)?;

        let name = name.map(plain_name);
        let device = match (name, name.and_then(|name| self.names.get(name).copied())) {
            (Some(name), _) if let Some(device) = device_named(name) => device,
            (_, Some(_)) if *kind != b'r' && options.contains(&b'x') => {
                return Err(Errno::FileExists);
            }
            (_, Some(file)) => Device::File(file),
            (_, None) if *kind == b'r' => return Err(Errno::NoSuchFile),
            (_, None) => Device::File(self.create(name)?),
        };
        let mut stream = OpenStream::new(device, mode);
        match device {
            Device::File(file) if *kind == b'w' => self.truncate(file),
            Device::File(file) if mode.appends && !both => stream.position = self.size(file),
            _ => {}
        }
        self.streams.resize(self.streams.len().max(descriptor + 1), None);
        self.streams[descriptor] = Some(stream);
        Ok(Handle::of(descriptor))
    }

    fn create(&mut self, name: Option<&[u8]>) -> Fallible<FileId> {
        name.map_or(Ok(()), check_name)?;
        if self.contents.len() == FILE_LIMIT {
            return Err(Errno::NoSpace);
        }
        self.serial += 1;
        let file = FileId(self.serial);
        self.names.extend(name.map(|name| (name.to_vec(), file)));
        self.contents.insert(file, Arc::default());
        Ok(file)
    }

    fn size(&self, file: FileId) -> u64 {
        self.contents[&file].len() as u64
    }

    fn truncate(&mut self, file: FileId) {
        self.stored -= self.size(file);
        self.contents.insert(file, Arc::default());
    }

    pub fn close(&mut self, handle: Handle) -> Result<()> {
        let device = self.stream(handle)?.device;
        if let Some(descriptor) = handle.descriptor() {
            self.streams[descriptor] = None;
        }
        if let Device::File(file) = device {
            self.release(file);
        }
        Ok(())
    }

    /// Forgets `file` if it has neither a name nor a stream.
    fn release(&mut self, file: FileId) {
        let is_open =
            self.streams.iter().flatten().any(|stream| stream.device == Device::File(file));
        if !is_open && !self.names.values().any(|&named| named == file) {
            self.truncate(file);
            self.contents.remove(&file);
        }
    }

    pub fn find(&self, name: &[u8]) -> Fallible<()> {
        let name = plain_name(name);
        let exists =
            self.names.contains_key(name) || is_directory(name) || device_named(name).is_some();
        exists.then_some(()).ok_or(Errno::NoSuchFile)
    }

    pub fn remove(&mut self, name: &[u8]) -> Fallible<()> {
        self.names.remove(plain_name(name)).map(|file| self.release(file)).ok_or(Errno::NoSuchFile)
    }

    pub fn rename(&mut self, old: &[u8], new: &[u8]) -> Fallible<()> {
        let (old, new) = (plain_name(old), plain_name(new));
        check_name(new)?;
        let file = self.names.remove(old).ok_or(Errno::NoSuchFile)?;
        if let Some(replaced) = self.names.insert(new.to_vec(), file) {
            self.release(replaced);
        }
        Ok(())
    }

    /// The stream's position and its file's size.
    pub fn extent(&mut self, handle: Handle) -> Result<Fallible<(i64, i64)>> {
        let stream = self.stream(handle)?;
        let position = stream.position as i64 - stream.pushed_back.len() as i64;
        Ok(match stream.device {
            Device::File(file) => Ok((position, self.size(file) as i64)),
            Device::Null => Ok((0, 0)),
            _ => Err(Errno::IllegalSeek),
        })
    }

    pub fn move_to(&mut self, handle: Handle, position: u64) -> Result<()> {
        let stream = self.stream(handle)?;
        (stream.position, stream.at_end) = (position, false);
        stream.pushed_back.clear();
        Ok(())
    }

    /// Returns the position after `bytes`.
    fn write(&mut self, file: FileId, position: u64, bytes: &[u8]) -> Fallible<u64> {
        let end = position + bytes.len() as u64;
        let growth = end.saturating_sub(self.size(file));
        if self.stored + growth > STORAGE_LIMIT {
            return Err(Errno::NoSpace);
        }
        self.stored += growth;
        let contents = Arc::make_mut(self.contents.entry(file).or_default());
        contents.resize(contents.len() + growth as usize, 0);
        contents[position as usize..end as usize].copy_from_slice(bytes);
        Ok(end)
    }

    pub fn size_beyond(&self, other: &Files) -> usize {
        let is_own = |(file, bytes): &(&FileId, &Arc<Vec<u8>>)| {
            !other.contents.get(file).is_some_and(|theirs| Arc::ptr_eq(bytes, theirs))
        };
        let contents = self.contents.iter().filter(is_own).map(|(_, bytes)| bytes.len());
        contents.chain(self.names.keys().map(Vec::len)).sum()
    }
}

fn device_named(name: &[u8]) -> Option<Device> {
    Some(match name {
        b"/dev/stdin" => Device::Input,
        b"/dev/stdout" => Device::Console(Stream::Stdout),
        b"/dev/stderr" => Device::Console(Stream::Stderr),
        b"/dev/null" => Device::Null,
        _ => return None,
    })
}

fn plain_name(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"./").unwrap_or(name)
}

/// These are all that there are.
fn is_directory(name: &[u8]) -> bool {
    matches!(name, b"." | b".." | b"/tmp")
}

/// Whether a file may be given this name.
fn check_name(name: &[u8]) -> Fallible<()> {
    let directory = name.iter().rposition(|&byte| byte == b'/').map(|slash| &name[..slash]);
    match name.len() {
        _ if is_directory(name) => Err(Errno::IsADirectory),
        1..=NAME_LIMIT if directory.is_none_or(is_directory) => Ok(()),
        0..=NAME_LIMIT => Err(Errno::NoSuchFile),
        _ => Err(Errno::NameTooLong),
    }
}

impl Process {
    /// What `stdin`, `stdout` or `stderr` now holds, given what it held at first.
    pub(super) fn standard(&self, initial: Handle) -> Result<Handle> {
        let variable = self.library.variables[initial.descriptor().unwrap_or_default()];
        Ok(Handle(self.memory.load_u64(variable)?))
    }

    /// Writes to a stream. Returns false, with `errno` and the stream's error set, if it fails.
    pub(super) fn put(&mut self, handle: Handle, bytes: &[u8]) -> Result<bool> {
        self.charge(bytes.len() as u64 / 8);
        let files = &mut self.library.files;
        let &mut OpenStream { device, mode, position, .. } = files.stream(handle)?;
        let end = match device {
            _ if bytes.is_empty() => Ok(position),
            Device::Console(stream) if mode.writes => {
                self.console.write(stream, bytes);
                Ok(position)
            }
            Device::Null if mode.writes => Ok(position),
            Device::File(file) if mode.writes => {
                files.write(file, if mode.appends { files.size(file) } else { position }, bytes)
            }
            _ => Err(Errno::BadDescriptor),
        };
        let stream = files.stream(handle)?;
        stream.position = end.unwrap_or(position);
        stream.failed |= end.is_err();
        self.report(end.map(|_| true), false)
    }

    /// Runs `read` on what a stream has to offer, and moves the stream past what it took.
    pub(super) fn read_from<Value>(
        &mut self,
        handle: Handle,
        read: impl FnOnce(&Process, &mut Reader) -> Result<Value>,
    ) -> Result<Value> {
        let stream = self.library.files.stream(handle)?;
        let pushed_back = Vec::from(stream.pushed_back.clone());
        let &mut OpenStream { device, mode, position, at_end, .. } = stream;
        let mut reader = match device {
            _ if at_end || !mode.reads => Reader::of(&[]),
            Device::Input => {
                Reader { is_complete: self.input.is_closed(), ..Reader::of(self.input.unread()) }
            }
            Device::File(file) => {
                let contents = &self.library.files.contents[&file];
                Reader::of(&contents[position.min(contents.len() as u64) as usize..])
            }
            Device::Console(_) | Device::Null => Reader::of(&[]),
        };
        reader.pushed_back = &pushed_back;
        let value = read(self, &mut reader)?;
        let Reader { taken, met_end, .. } = reader;

        self.charge(taken as u64);
        let from_device = taken.saturating_sub(pushed_back.len());
        let stream = self.library.files.stream(handle)?;
        stream.pushed_back.drain(..taken - from_device);
        stream.position += from_device as u64;
        if device == Device::Input {
            self.input.position += from_device;
        }
        stream.at_end |= met_end && mode.reads;
        stream.failed |= !mode.reads;
        if mode.reads { Ok(value) } else { self.fail(Errno::BadDescriptor, value) }
    }

    pub(super) fn is_console_input(&mut self, handle: Handle) -> Result<bool> {
        Ok(self.library.files.stream(handle)?.device == Device::Input)
    }
}
