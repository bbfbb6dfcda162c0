use std::time::Duration;

const HOOK: Duration = Duration::from_secs(5);

#[graceful::main(drain = "5s", manifest = "deploy/script.yaml", pre_stop = HOOK)]
async fn main() {}
