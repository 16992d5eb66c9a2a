//! Answers the simulator's requests.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use unibuf_runner::{Request, receive, send};

use crate::run::{Card, Module};
use crate::{build, leftovers};

pub fn serve() -> io::Result<()> {
    leftovers::let_go_of_the_jvms_files()?;
    leftovers::forbid_core_files()?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    leftovers::end_with_simulator(socket.try_clone()?)?;
    // An error means that the simulator has gone, and then nobody is left to tell.
    let _ = answer(&socket);
    leftovers::end()
}

fn answer(socket: &UnixStream) -> io::Result<()> {
    let (card, mut module) = (Card(socket), None);
    loop {
        match receive(socket)? {
            Request::DescribeCompiler(tools) => send(socket, &build::describe_compiler(&tools))?,
            Request::ReadHeaders(tools, source) => {
                send(socket, &build::read_headers(&tools, &source))?;
            }
            Request::Build(tools, source, instance) => {
                send(socket, &build::build(&tools, &source, instance.as_deref()))?;
            }
            Request::Load(program, variables_at) => {
                let loaded = Module::load(card, program, &variables_at);
                module = Some(loaded.unwrap_or_else(|cause| card.fail(cause.to_string())));
                card.done();
            }
            Request::Launch(launch) => {
                let module = module.as_mut().ok_or(io::ErrorKind::InvalidInput)?;
                if let Err(cause) = module.launch(card, &launch) {
                    card.fail(format!("The simulator cannot make room for the launch: {cause}."));
                }
                card.done();
            }
        }
    }
}
