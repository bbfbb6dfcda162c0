#[graceful::main(drain = "5s", manifest = true)]
async fn main() {}
