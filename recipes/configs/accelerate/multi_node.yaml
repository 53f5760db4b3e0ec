# Two machines with 4 GPUs each, and output_dir on a file system that they share.
# On each, pass --machine_rank (0 or 1) and --main_process_ip (machine 0's address).
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
mixed_precision: bf16
num_machines: 2
num_processes: 8
main_process_port: 29500
rdzv_backend: static
same_network: true
