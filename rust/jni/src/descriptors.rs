//! POSIX descriptors, which Java knows by number, and their passing between processes.

use std::sync::Arc;

use jni::EnvUnowned;
use jni::objects::{JClass, JString};
use jni::sys::{jboolean, jint, jlong};
use unibuf_core::{CourierHandle, Descriptor, DescriptorHandle, error};

use self::system::{adopt, duplicate, number_of};
use crate::bridge::{Result, bare, handle, with_env};
use crate::simulator::card_of;

#[cfg(target_os = "linux")]
mod system {
    use std::io;
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

    use unibuf_core::{Error, Result, error};

    fn unusable(number: i32) -> Error {
        error!(
            Argument,
            "descriptor {number} cannot be used: {}. Pass one that is open in this process: a \
             number from another process means nothing here.",
            io::Error::last_os_error()
        )
    }

    pub fn number_of(file: &OwnedFd) -> i32 {
        file.as_raw_fd()
    }

    pub fn duplicate(number: i32) -> Result<OwnedFd> {
        // SAFETY: `fcntl` takes any number, and a result that is not negative is a new descriptor.
        unsafe {
            match libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) {
                ..0 => Err(unusable(number)),
                copy => Ok(OwnedFd::from_raw_fd(copy)),
            }
        }
    }

    pub fn adopt(number: i32) -> Result<OwnedFd> {
        // SAFETY: `fcntl` takes any number. This one is then open, and the user has given it up.
        unsafe {
            match libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) {
                ..0 => Err(unusable(number)),
                _ => Ok(OwnedFd::from_raw_fd(number)),
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use unibuf_core::backend::OwnedDescriptor;
    use unibuf_core::{Result, no_descriptors};

    pub use self::duplicate as adopt;

    pub fn number_of(file: &OwnedDescriptor) -> i32 {
        match *file {}
    }

    pub fn duplicate(_number: i32) -> Result<OwnedDescriptor> {
        Err(no_descriptors())
    }
}

fn owner_of(number: i32) -> Option<Arc<Descriptor>> {
    Descriptor::find(|file| number_of(file) == number)
}

/// A descriptor for the length of one call. The user's own stays open, and theirs.
pub fn borrow(number: i32) -> Result<Arc<Descriptor>> {
    match owner_of(number) {
        Some(known) => Ok(known),
        None => Ok(Arc::new(Descriptor::new(duplicate(number)?))),
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_adoptDescriptor<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    number: jint,
) -> jlong {
    bare(env, class, || {
        if owner_of(number).is_some() {
            return Err(error!(
                Argument,
                "descriptor {number} is a Descriptor's already. Use that."
            )
            .into());
        }
        Ok(Descriptor::new(adopt(number)?).publish()?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_descriptorNumber<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    descriptor: jlong,
) -> jint {
    bare(env, class, || Ok(number_of(DescriptorHandle::get(handle(descriptor))?.file())))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_exportedSize<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    descriptor: jlong,
) -> jlong {
    bare(env, class, || {
        Ok(DescriptorHandle::get(handle(descriptor))?.size().unwrap_or_default().0 as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_closeDescriptor<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    descriptor: jlong,
) -> jboolean {
    bare(env, class, || Ok(DescriptorHandle::close(handle(descriptor))))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_beginSending<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    descriptor: jlong,
    path: JString<'a>,
) -> jlong {
    with_env(env, class, |env| {
        let path = path.try_to_string(env)?.into();
        Ok(CourierHandle::sending(handle(descriptor), path)?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_beginReceiving<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    path: JString<'a>,
) -> jlong {
    with_env(env, class, |env| {
        Ok(CourierHandle::receiving(path.try_to_string(env)?.into())?.bits() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_pollCourier<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    courier: jlong,
) -> jlong {
    bare(env, class, || {
        Ok(CourierHandle::poll(handle(courier))?
            .map_or(-1, |descriptor| descriptor.bits() as jlong))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_endCourier<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    courier: jlong,
) {
    bare(env, class, || {
        CourierHandle::end(handle(courier));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_unibuf_Native_exportSimulatedSemaphore<'a>(
    env: EnvUnowned<'a>,
    class: JClass<'a>,
    gpu: jlong,
) -> jlong {
    bare(env, class, || {
        Ok(Descriptor::new(card_of(gpu)?.export_semaphore()?).publish()?.bits() as jlong)
    })
}
