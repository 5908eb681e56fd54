SVMLC=SVCL=KPCAClustering=None
