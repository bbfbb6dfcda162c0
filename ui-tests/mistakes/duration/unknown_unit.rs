#[graceful::main(drain = "25 sekunden", grace = "30s")]
async fn main() {}
