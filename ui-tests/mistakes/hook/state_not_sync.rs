struct Log(std::cell::RefCell<String>);

#[graceful::on_shutdown(phase = "flush")]
async fn flush(_log: &Log) {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
