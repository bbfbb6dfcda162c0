#[graceful::on_shutdown(phase = "flush")]
async fn flush() -> usize {
    0
}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
